"""What a working tree holds beyond HEAD, and how HEAD came to be where it is."""

from __future__ import annotations

import os
from typing import NamedTuple

from gitlearn.adapters.git.runner import Git

# How many fields come before the path, in each kind of line of `git status --porcelain=v2`.
_FIELDS = {"1": 8, "u": 10, "?": 1}
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
_PLAIN_COMMITS = ("commit:", "commit (amend):", "commit (initial):")


class Status(NamedTuple):
    # None before the first commit.
    head: str | None
    # The files that differ from HEAD, the tracked ones first.
    dirty: list[str]
    # The submodules that differ.
    submodules: list[str]


def read(git: Git, without: str) -> Status:
    """`without` is a folder to leave out."""
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
    head = None
    dirty, submodules = [], []
    listed = git.run("status", *options, "--", f":(top,exclude){without}")
    for line in os.fsdecode(listed).split("\0")[:-1]:
        if line.startswith("# branch.oid ") and not line.endswith("(initial)"):
            head = line.rpartition(" ")[2]
        elif line[0] in _FIELDS:
            *fields, path = line.split(" ", _FIELDS[line[0]])
            if line[0] != "?" and fields[2].startswith("S"):
                submodules.append(path)
            elif not path.endswith("/"):
                dirty.append(path)
    return Status(head, dirty, submodules)


def is_merging(git_dir: str) -> bool:
    """Whether a merge, rebase, cherry-pick or revert has stopped halfway."""
    return any(os.path.exists(os.path.join(git_dir, name)) for name in _UNDER_WAY)


def before_commits(git: Git, head: str, since: float, known: str | None) -> str | None:
    """Where HEAD was before the commits that were made here since a time, or since it was `known`.

    What a pull, merge, rebase or checkout brought is in that commit. None if there is none.
    """
    options = ("-200", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
    lines = git.text("reflog", *options, ok=(0, 128)).splitlines()
    for line in lines:
        commit, when, what = f"{line} ".split(" ", 2)
        is_older = int(when.partition("{")[2].rstrip("}")) < int(since)
        if commit == known or is_older or not what.startswith(_PLAIN_COMMITS):
            return commit
    return known if lines else head
