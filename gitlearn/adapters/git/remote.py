"""Fetching and pushing. Only commands that a user runs to reach the remote come here."""

from __future__ import annotations

import re

from gitlearn.adapters.git.runner import Git, GitError


def list_branches(git: Git, remote: str, *patterns: str) -> tuple[str | None, dict[str, str]]:
    """The remote's default branch, and the tip of each branch that matches."""
    output = git.transfer("ls-remote", "--symref", "--", remote, "HEAD", *patterns)
    default = re.search(r"(?m)^ref: refs/heads/(\S+)\tHEAD$", output)
    tips = re.findall(r"(?m)^([0-9a-f]+)\trefs/heads/(\S+)$", output)
    return default[1] if default else None, {name: commit for commit, name in tips}


def fetch(git: Git, remote: str, branches: list[str]) -> None:
    """By explicit refspec, which single-branch clones need, and never with `--depth`."""
    refspecs = [f"+refs/heads/{name}:refs/remotes/{remote}/{name}" for name in branches]
    if refspecs:
        git.transfer(
            "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", remote, *refspecs
        )


def push(git: Git, remote: str, commit: str, branch: str, options: list[str]) -> str:
    """Fast-forward a branch. Nothing is ever forced."""
    quiet = ("--no-follow-tags", "--recurse-submodules=no")
    output = git.transfer("push", *quiet, *options, "--", remote, f"{commit}:refs/heads/{branch}")
    git.run("update-ref", f"refs/remotes/{remote}/{branch}", commit)
    return output


def lost_race(error: GitError) -> bool:
    """Whether a push failed only because someone else pushed first."""
    signs = "fetch first|non-fast-forward|stale info|cannot lock ref|failed to update ref"
    return bool(re.search(f"{signs}|incorrect old value|reference already exists", error.stderr))
