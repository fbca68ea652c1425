"""Finding a repository without starting git, which would double the cost of a tool call's hook."""

from __future__ import annotations

import os
from contextlib import suppress
from typing import NamedTuple


class RepoPaths(NamedTuple):
    root: str
    git_dir: str
    common_dir: str

    def relative(self, directory: str, path: str) -> str | None:
        """A path from the root, or None for one that is outside the working tree."""
        real = os.path.realpath(os.path.join(directory, os.path.expanduser(path)))
        inside = real[len(self.root) + 1 :].replace(os.sep, "/")
        is_inside = os.path.normcase(real).startswith(os.path.normcase(self.root) + os.sep)
        return inside if is_inside and ".git" not in inside.split("/") else None

    def branch(self) -> str | None:
        """The branch that is checked out or being rebased. None if HEAD is detached."""
        head = _line(os.path.join(self.git_dir, "HEAD")).removeprefix("ref: ")
        if head == "refs/heads/.invalid":
            # Refs are in a reftable, which only git can read. Starting it is slow, and rare.
            from gitlearn.adapters.git import refs
            from gitlearn.adapters.git.runner import Git

            head = refs.current_branch(Git(self.root)) or ""
        rebased = [
            os.path.join(self.git_dir, f"rebase-{way}/head-name") for way in ("merge", "apply")
        ]
        for ref in [head, *map(_line, rebased)]:
            if ref.startswith("refs/heads/"):
                return ref.removeprefix("refs/heads/")
        return None

    def worktrees(self) -> dict[str, str | None]:
        """The branch of each other worktree, by its folder from this one's root."""
        trees = [RepoPaths(os.path.dirname(self.common_dir), self.common_dir, self.common_dir)]
        with suppress(OSError):
            for entry in os.scandir(os.path.join(self.common_dir, "worktrees")):
                link = os.path.join(entry.path, _line(os.path.join(entry.path, "gitdir")))
                trees.append(RepoPaths(os.path.dirname(link), entry.path, self.common_dir))
        found = {}
        for tree in trees:
            # On Windows, a folder on another drive has no relative path.
            with suppress(ValueError):
                folder = os.path.relpath(os.path.realpath(tree.root), self.root)
                found[folder.replace(os.sep, "/")] = tree.branch()
        found.pop(".", None)
        return found

    def files_behind(self, refs: list[str]) -> list[str]:
        """One of these changes whenever HEAD, the config or one of the refs does."""
        own = [os.path.join(self.git_dir, name) for name in ("HEAD", "reftable")]
        branch = _line(own[0]).removeprefix("ref: ")
        names = ["config", "packed-refs", "reftable", branch, *refs]
        return own + [os.path.join(self.common_dir, name) for name in names]


def _line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline()).strip()
    except OSError:
        return ""


def find(directory: str) -> RepoPaths | None:
    root = os.path.realpath(directory)
    while True:
        git_dir = os.path.join(root, ".git")
        git_dir = os.path.join(root, _line(git_dir).removeprefix("gitdir: ") or git_dir)
        if os.path.isfile(os.path.join(git_dir, "HEAD")):
            common = os.path.join(git_dir, _line(os.path.join(git_dir, "commondir")))
            return RepoPaths(root, os.path.normpath(git_dir), os.path.normpath(common))
        if root == os.path.dirname(root):
            return None
        root = os.path.dirname(root)
