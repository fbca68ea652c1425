"""Fetching and pushing. Only what a user runs or configures to reach the remote comes here."""

from __future__ import annotations

import re

from gitlearn.adapters.git import refs
from gitlearn.adapters.git.runner import Git, GitError
from gitlearn.core.errors import GitlearnError

UNATTENDED_SECONDS = 120
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
_NO_QUESTIONS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


def require(remote: str | None) -> str:
    if remote is None:
        message = "This repository has no remote: add one with `git remote add origin URL`."
        raise GitlearnError("no-remote", message)
    return remote


def url(git: Git, remote: str) -> str:
    """The address that git uses, which `insteadOf` may have rewritten."""
    return git.text("remote", "get-url", "--", remote)


def list_branches(git: Git, remote: str) -> tuple[str | None, dict[str, str]]:
    """The remote's default branch, and the tip of each of its branches."""
    output = git.transfer("ls-remote", "--symref", "--", remote, "HEAD", "refs/heads/*")
    tips = re.findall(r"(?m)^([0-9a-f]+)\trefs/heads/(\S+)$", output)
    return _default_in(output), {name: commit for commit, name in tips}


def _default_in(listing: str) -> str | None:
    found = re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", listing)
    return found[1] if found else None


def fetch(git: Git, remote: str, branches: list[str]) -> None:
    """By explicit refspec, which single-branch clones need, and never with `--depth`."""
    refspecs = [f"+refs/heads/{name}:refs/remotes/{remote}/{name}" for name in branches]
    if refspecs:
        git.transfer(*_FETCH, "--", remote, *refspecs)


def default_branch_unattended(git: Git, remote: str, seconds: int) -> str | None:
    listing = ("ls-remote", "--symref", "--", remote, "HEAD")
    return _default_in(git.transfer(*listing, env=_NO_QUESTIONS, seconds=seconds))


def fetch_unattended(git: Git, remote: str, branch: str, seconds: int) -> None:
    """Fetch where nobody could answer a question. It fails instead of asking."""
    ref = f"refs/remotes/{remote}/{branch}"
    options = ["--no-auto-gc"]
    # A clone of one commit has no history to cut short, and would otherwise fetch all of it.
    if refs.has_one_commit(git) and refs.resolve(git, ref) is None:
        options.append("--depth=1")
    refspec = f"+refs/heads/{branch}:{ref}"
    git.transfer(*_FETCH, *options, "--", remote, refspec, env=_NO_QUESTIONS, seconds=seconds)


def deepen_to_fork(git: Git, remote: str, default: str, tip: str) -> None:
    """In a shallow clone, fetch the default branch's history back to where a branch left it."""
    for more in ("--deepen=64", "--deepen=1024", "--unshallow"):
        if refs.merge_base(git, default, tip) or not refs.is_shallow(git):
            return
        git.transfer(*_FETCH, more, "--", remote, "HEAD")


def fetch_pull_heads(git: Git, remote: str, limit: int = 20) -> list[str]:
    """The last commits of the newest pull requests, which forges keep after a branch is deleted."""
    output = git.transfer(
        "ls-remote", "--", remote, "refs/pull/*/head", "refs/merge-requests/*/head"
    )
    rows = re.findall(r"(?m)^([0-9a-f]+)\t(refs/[\w-]+/(\d+)/head)$", output)
    newest = sorted(rows, key=lambda row: -int(row[2]))[:limit]
    if newest:
        git.transfer(*_FETCH, "--", remote, *(name for _, name, _ in newest))
    return [commit for commit, _, _ in newest]


def push(
    git: Git,
    remote: str,
    commit: str,
    branch: str,
    push_options: list[str],
    replacing: str | None = None,
) -> str:
    """Fast-forward a branch or, only if its tip is still `replacing`, replace it."""
    options = ["--no-follow-tags", "--recurse-submodules=no"]
    options += [f"--push-option={option}" for option in push_options]
    options += [f"--force-with-lease=refs/heads/{branch}:{replacing}"] if replacing else []
    output = git.transfer("push", *options, "--", remote, f"{commit}:refs/heads/{branch}")
    git.run("update-ref", f"refs/remotes/{remote}/{branch}", commit)
    return output


def was_refused(error: GitError) -> bool:
    """Whether the remote answered, and will not take this push from this person."""
    signs = (
        r"remote rejected|declined|denied|\b403\b|not allowed|permission|read.only|unpack failed"
    )
    return not lost_race(error) and bool(re.search(signs, error.stderr, re.I))


def forbids_force(error: GitError) -> bool:
    """Whether the remote takes only fast-forwards."""
    return bool(re.search(r"(?i)denying non-fast-forward|force.push", error.stderr))


def lost_race(error: GitError) -> bool:
    """Whether a push failed only because someone else pushed first."""
    signs = "fetch first|non-fast-forward|stale info|cannot lock ref|failed to update ref"
    return bool(re.search(f"{signs}|incorrect old value|reference already exists", error.stderr))
