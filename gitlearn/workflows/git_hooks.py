"""What git itself calls: the merge driver and the commit-msg hook."""

from __future__ import annotations

from pathlib import Path

from gitlearn.adapters.git import messages, worktree
from gitlearn.core.fileformat.merging import merge
from gitlearn.core.trailers import trailer
from gitlearn.stores.learnings import changesets
from gitlearn.stores.workspace import Workspace


def merge_files(ws: Workspace, base: str, ours: str, theirs: str, path: str) -> bool:
    """Leave the merge in `ours`, and say whether it was clean."""
    old, mine, other = (Path(name).absolute() for name in (base, ours, theirs))
    merged = merge(old.read_bytes(), mine.read_bytes(), other.read_bytes(), path)
    if merged is None:
        return worktree.merge_file(ws.git, str(mine), str(old), str(other))
    content, clashes = merged
    mine.write_bytes(content)
    for id in clashes:
        ws.note(f"{path}: both sides changed {id}.")
    return not clashes


def add_trailers(ws: Workspace, message_file: str) -> None:
    """Name, in a hand-made commit's message, each rule that it changes."""
    file = Path(message_file)
    message = file.read_bytes()
    # An empty message aborts the commit, and a trailer would make it go through.
    if messages.is_empty(ws.git, message):
        return
    # The commits that a merge brings in have their own trailers.
    if Path(ws.git.git_dir, "MERGE_HEAD").exists():
        return
    changes = changesets.snapshot_changes(ws.snapshot(ws.head), ws.staged())
    present = set(message.splitlines())
    lines = (trailer("Learning-Id", change.id) for change in changes)
    missing = [line for line in lines if line.encode() not in present]
    if missing:
        file.write_bytes(messages.with_trailers(ws.git, message, missing))
