"""Finding the rule files with uncommitted edits, which `context` ignores and says so."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable

from gitlearn.adapters.files import stamps
from gitlearn.adapters.git import worktree
from gitlearn.adapters.git.objects import pathspecs
from gitlearn.core.layout import may_matter
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.workspace import Workspace

# For more rules than this, `git status` would take a tenth of all that `context` does, or more.
MANY_RULES = 2000
# A file's time may lag behind the clock.
_CLOCK_SLACK_SECONDS = 2


def edited_files(
    ws: Workspace, snapshot: Snapshot, locations: list[str], given_files: Iterable[str]
) -> list[str]:
    """In a large store, git is asked only if the last answer may no longer hold for this task.

    That is when a file has been added, removed, replaced or staged, or when a file of the given
    rules has been written to.
    """
    if snapshot.mask(locations).count(1) <= MANY_RULES:
        return _ask_git(ws, snapshot, locations)
    places = [os.path.join(ws.git.root, location) for location in locations]
    git_index = os.path.join(ws.git.git_dir, "index")
    key = json.dumps([snapshot.key, stamps([git_index, *places])])
    known_key, known = ws.db.recall("uncommitted")
    if known_key == key:
        asked_at, edited = known
        paths = [os.path.join(ws.git.root, path) for path in [*given_files, *edited]]
        written = [stamp[0] / 1e9 for stamp in stamps(paths).values() if stamp]
        if max(written, default=0) < asked_at - _CLOCK_SLACK_SECONDS:
            return list(edited)
    asked_at = time.time()
    edited = _ask_git(ws, snapshot, locations)
    ws.db.remember("uncommitted", key, [asked_at, edited])
    return list(edited)


def _ask_git(ws: Workspace, snapshot: Snapshot, locations: list[str]) -> list[str]:
    in_repository = [location for location in locations if not location.startswith("/")]
    edited = []
    for path in filter(may_matter, worktree.status(ws.git, pathspecs(in_repository))):
        if path in locations or snapshot.layout.location_of(path) in locations:
            edited.append(path)
    return edited
