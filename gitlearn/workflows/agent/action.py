"""A tool call as rules see it: its command, and the files that it reads and changes."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.core.hook_event import Edit, HookEvent
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.trigger import Action

MAX_NAMED_FILES = 50
MAX_FILE_BYTES = 16 * 2**20


def of_call(repo: RepoPaths, event: HookEvent) -> Action:
    named = _files_named(os.path.join(event.directory, event.folder), event.command or "")
    reads = [*event.reads, *(os.path.join(event.folder, name) for name in named)]
    edits: dict[tuple[str, str], list[Edit]] = {}
    for edit in event.edits:
        if found := repo.locate(event.directory, edit.path):
            edits.setdefault(found, []).append(edit)
    is_done = event.kind == "after-tool"
    return Action(
        event.command,
        [found[1] for read in reads if (found := repo.locate(event.directory, read))],
        [_addition(root, path, own, is_done) for (root, path), own in edits.items()],
    )


def _files_named(directory: str, command: str) -> list[str]:
    """Some agents read every file through the shell."""
    words = dict.fromkeys(re.findall(r"[\w@+./\[\]-]+", command[:5000]))
    likely = [word for word in words if not word.isalpha() or not word.islower()]
    return [w for w in likely[:MAX_NAMED_FILES] if os.path.isfile(os.path.join(directory, w))]


def _addition(root: str, path: str, edits: list[Edit], is_done: bool) -> Addition:
    """On the whole file where it can be, since only that shows what is in a comment or string."""
    before = ""
    if not is_done and os.path.isfile(os.path.join(root, path)):
        with suppress(OSError), open(f"{root}/{path}", encoding="utf-8", errors="replace") as file:
            before = file.read(MAX_FILE_BYTES)
    after = before
    for _, old, new, everywhere, below in edits:
        new = (new or "").replace("\r\n", "\n")
        if old is None:
            after = new
        elif old and old in after:
            start = max(after.find(below), 0)
            start = start if old in after[start:] else 0
            after = after[:start] + after[start:].replace(old, new, -1 if everywhere else 1)
        else:
            before, after = f"{before}\n{old}", f"{after}\n{new}"
    return Addition(path, before, after)
