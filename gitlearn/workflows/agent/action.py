"""A tool call as rules see it: its command, and the files that it reads and changes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.core.hook_event import Edit, HookEvent
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.patterns import words_of
from gitlearn.core.triggers.skim import Skim, skim
from gitlearn.core.triggers.trigger import Action
from gitlearn.workflows.agent import places

MAX_FILE_BYTES = 16 * 2**20
Edits = dict[RepoPaths, list[Addition]]


class ToolCall(NamedTuple):
    # Each of its paths is from the root of the worktree that holds the file.
    action: Action
    words: set[str]
    # The action's edits, by worktree.
    edits: Edits
    line: Skim
    # The rest are absolute. The folders that its command works in, starting with the first.
    folders: list[str]
    # The files that it names and may change.
    written: list[str]


def of_event(repo: RepoPaths, event: HookEvent) -> ToolCall:
    start = places.start_of(event)
    line = skim(event.command or "")
    folders = [os.path.realpath(places.absolute(start, folder)) for folder in line.folders]
    # Some agents read every file through the shell.
    named = [path for path in line.paths if os.path.isfile(places.absolute(start, path))]
    in_line = _located(repo, start, named)
    reads = _located(repo, event.directory, event.reads) | in_line
    written = _located(repo, event.directory, [edit.path for edit in event.edits])
    written |= _located(repo, start, line.targets)
    # In a line such as `git pull && pytest a.py`, it may be git that changes the file.
    if line.writes and not line.moves:
        written |= in_line

    edits = additions(repo, event.directory, event.edits, is_done=event.kind == "after-tool")
    action = Action(
        event.command,
        reads=[places.inside(tree.root, path) for path, tree in reads.items()],
        edits=[addition for own in edits.values() for addition in own],
        tools=event.tools,
    )
    return ToolCall(action, words_of(action.text), edits, line, folders, list(written))


def additions(repo: RepoPaths, directory: str, edits: Iterable[Edit], *, is_done: bool) -> Edits:
    found: Edits = {}
    for name, own in by_file(edits).items():
        for path, tree in _located(repo, directory, [name]).items():
            before = "" if is_done else text_of(path)
            addition = Addition(places.inside(tree.root, path), *applied(before, own))
            found.setdefault(tree, []).append(addition)
    return found


def by_file(edits: Iterable[Edit]) -> dict[str, list[Edit]]:
    grouped: dict[str, list[Edit]] = {}
    for edit in edits:
        grouped.setdefault(edit.path, []).append(edit)
    return grouped


def _located(repo: RepoPaths, directory: str, names: Iterable[str]) -> dict[str, RepoPaths]:
    """The absolute paths of those that are under the repository's rules, with their worktrees."""
    found = {}
    for name in names:
        for path in places.spellings(places.absolute(directory, name)):
            if tree := places.tree_of(repo, path):
                found[path] = tree
    return found


def text_of(path: str) -> str:
    if os.path.isfile(path):
        with suppress(OSError), open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_FILE_BYTES)
    return ""


def applied(before: str, edits: list[Edit]) -> tuple[str, str]:
    """The whole file before and after, since only that shows what is in a comment or string."""
    after = before
    for _, old, new, everywhere, below in edits:
        new = (new or "").replace("\r\n", "\n")
        if old is None:
            after = new
        elif old and old in after:
            start = max(after.find(below), 0)
            if old not in after[start:]:
                start = 0
            after = after[:start] + after[start:].replace(old, new, -1 if everywhere else 1)
        else:
            before, after = f"{before}\n{old}", f"{after}\n{new}"
    return before, after
