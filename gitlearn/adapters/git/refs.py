"""Refs, identity and ancestry."""

from __future__ import annotations

import os
from functools import lru_cache
from typing import NamedTuple

from gitlearn.adapters.git.runner import Git, GitError
from gitlearn.core.errors import GitlearnError


class Ref(NamedTuple):
    commit: str
    target: str


class Identity(NamedTuple):
    name: str
    email: str

    def __str__(self) -> str:
        return f"{self.name} <{self.email}>"


def list_refs(git: Git, *patterns: str) -> dict[str, Ref]:
    lines = git.text("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *patterns)
    rows = (f"{line} ".split(" ") for line in lines.split("\n") if line)
    return {row[0]: Ref(row[1], row[2]) for row in rows}


def resolve(git: Git, revision: str) -> str | None:
    args = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    return git.text(*args, ok=(0, 1, 128)) or None


def resolve_name(git: Git, name: str) -> str | None:
    """Like `resolve`, but a tag never shadows a branch of the same name."""
    full = [] if name == "HEAD" else [f"refs/remotes/{name}", f"refs/heads/{name}"]
    return next(filter(None, (resolve(git, candidate) for candidate in [*full, name])), None)


def require(git: Git, name: str) -> str:
    """As in `git switch`, a branch that only one remote has needs no prefix."""
    if commit := resolve_name(git, name):
        return commit
    fetched = [ref for ref in list_refs(git, "refs/remotes") if ref.split("/", 3)[3:] == [name]]
    if len(fetched) == 1 and name != "HEAD" and (commit := resolve(git, fetched[0])):
        return commit
    raise GitlearnError(
        "missing-ref", f"There is no commit '{name}' here: check the name, or run `git fetch`."
    )


def current_branch(git: Git) -> str | None:
    """The full name, or None on a detached HEAD."""
    return git.text("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)) or None


def move(git: Git, ref: str, new: str, old: str | None, reason: str = "gitlearn") -> None:
    """Compare and swap. `old` is None for a ref that must not exist yet."""
    git.run("update-ref", "-m", reason, ref, new, old or "")


def point(git: Git, ref: str, target: str) -> None:
    """Make `ref` another name for the ref `target`."""
    git.run("symbolic-ref", ref, target)


def delete(git: Git, refs: list[str]) -> None:
    if refs:
        git.run("update-ref", "--stdin", input="".join(f"delete {r}\n" for r in refs).encode())


def merge_base(git: Git, one: str, other: str) -> str | None:
    return git.text("merge-base", one, other, ok=(0, 1, 128)) or None


def is_ancestor(git: Git, ancestor: str, descendant: str) -> bool:
    return merge_base(git, ancestor, descendant) == ancestor


def is_shallow(git: Git) -> bool:
    return os.path.exists(os.path.join(git.common_dir, "shallow"))


def has_one_commit(git: Git) -> bool:
    """Whether it is a shallow clone that holds nothing from before HEAD."""
    return is_shallow(git) and git.text("rev-list", "--count", "--max-count=2", "--all") == "1"


def was_missing_at_last_fetch(git: Git, remote: str, branch: str) -> bool:
    """Whether the last fetch of all the remote's branches found no such branch.

    Git keeps the remote-tracking ref of a deleted branch, so only FETCH_HEAD shows this.
    """
    if "refs/heads/*:" not in git.config.get(f"remote.{remote}.fetch", ""):
        return False
    try:
        with open(os.path.join(git.git_dir, "FETCH_HEAD"), "rb") as file:
            lines = file.read().decode("utf-8", "replace").splitlines()
    except OSError:
        return False
    # Git writes the address without its user name or `.git`.
    url = git.config.get(f"remote.{remote}.url", "").rstrip("/").removesuffix(".git")
    address = url.rpartition("@")[2]
    fetched = "\n".join(line for line in lines if line.endswith(address))
    # A branch that is named on the command line is never marked so.
    was_of_all = "\tnot-for-merge\tbranch '" in fetched
    return was_of_all and f"\tbranch '{branch}' of " not in fetched


@lru_cache(maxsize=1)
def find_identity(git: Git) -> Identity | None:
    try:
        name, _, rest = git.text("var", "GIT_AUTHOR_IDENT").partition(" <")
    except GitError:
        return None
    return Identity(name, rest.partition(">")[0])


def identity(git: Git) -> Identity:
    if found := find_identity(git):
        return found
    raise GitlearnError(
        "identity",
        "Git does not know who you are: run `git config --global user.name NAME` "
        "and `git config --global user.email ADDRESS`.",
    )


def editor(git: Git) -> str | None:
    """The command that git would open a commit message with."""
    return git.text("var", "GIT_EDITOR", ok=(0, 1, 128)) or None
