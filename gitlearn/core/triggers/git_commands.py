"""Which branch a line of shell is on at each command, and which branch a push goes to."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from gitlearn.core.triggers import arguments, shell, shell_paths
from gitlearn.core.triggers.arguments import Arguments
from gitlearn.core.triggers.shell import SimpleCommand

_NEW_BRANCH = ("-b", "-B", "-c", "-C", "--create", "--force-create", "--orphan")


class Switch(NamedTuple):
    """A command that checks out a branch."""

    command: SimpleCommand
    # A folder of the worktree that it changes or makes, from where the line starts.
    folder: str
    # None if it detaches HEAD, or if the line does not show the branch.
    branch: str | None
    makes_worktree: bool = False


def read(form: list[str]) -> Arguments:
    """A git command's arguments, without the options before its subcommand."""
    start = 1
    while form[start : start + 1] in (["-C"], ["-c"]):
        start += 2
    return arguments.read([form[0], *form[start:]])


def switches(script: str) -> Iterator[Switch]:
    for command in shell.parse(script):
        form = command.forms[-1]
        if {"switch", "checkout", "worktree"}.isdisjoint(form):
            continue
        found = read(form)
        operands = found.operands[1:]
        created = found.value(*_NEW_BRANCH)
        if found.name == "git worktree" and operands[:1] == ["add"] and operands[1:]:
            path = operands[1]
            branch = created or (operands[2] if operands[2:] else posixpath.basename(path))
            yield Switch(
                command, shell_paths.join(command.folder, path), branch, makes_worktree=True
            )
        elif found.name not in ("git switch", "git checkout"):
            continue
        elif created:
            yield Switch(command, command.folder, created)
        elif "--detach" in found.flags or operands == ["-"]:
            yield Switch(command, command.folder, None)
        elif operands and not restored_paths(found):
            is_remote = not found.flags.isdisjoint(("-t", "--track"))
            branch = operands[0].partition("/")[2] if is_remote else operands[0]
            yield Switch(command, command.folder, branch)


def restored_paths(found: Arguments) -> list[str]:
    """The files whose changes a `git checkout` or `git restore` throws away."""
    operands = found.operands[1:]
    if found.name == "git restore":
        return operands if "--worktree" in found.flags or "--staged" not in found.flags else []
    if found.name != "git checkout" or found.value(*_NEW_BRANCH):
        return []
    if "--" in found.flags or len(operands) > 1:
        return operands
    # One word is a branch, unless it looks like a file or a folder.
    return [word for word in operands if re.search(r"^\.|/$|\*|\.[A-Za-z]\w*$", word)]


def push_targets(form: list[str], branch: str | None) -> list[str]:
    """The branches and tags that a `git push` names, or else the branch that it is run on."""
    found = read(form)
    refspecs = found.operands[2:]
    if not refspecs and "--tags" not in found.flags:
        refspecs = ["HEAD"]
    targets = []
    for refspec in refspecs:
        target = refspec.removeprefix("+").rpartition(":")[2].removeprefix("refs/heads/")
        is_current = target in ("HEAD", "@") or re.search("show-current|abbrev-ref HEAD", target)
        if not is_current:
            targets.append(target)
        elif branch:
            targets.append(branch)
    return targets


def push_spellings(form: list[str], branch: str | None) -> list[list[str]]:
    """A push with its target spelled out: `git push` on main as `git push origin main`."""
    found = read(form)
    targets = push_targets(form, branch) if found.name == "git push" else []
    if not targets:
        return []
    remote = found.operands[1] if found.operands[1:] else "origin"
    flags = sorted(found.flags - {"--", "-o", "--push-option", "--repo"})
    return [["git", "push", remote, *targets, *flags]]


def is_any_push(pattern: list[str]) -> bool:
    """Whether a rule's command is a push that does not say what is pushed."""
    found = read(pattern)
    return found.name == "git push" and not found.operands[2:] and "--tags" not in found.flags
