"""What git itself calls: the merge driver and the commit-msg hook."""

from __future__ import annotations

from pathlib import Path

from gitlearn.core.fileformat.merging import merge
from gitlearn.core.trailers import trailer
from gitlearn.stores.learnings import changesets
from gitlearn.stores.workspace import Workspace

_APPEND_TRAILERS = (
    *("interpret-trailers", "--no-divider"),
    *("--if-exists=add", "--if-missing=add", "--where=end"),
)
# More could overflow a command line.
_TRAILERS_AT_ONCE = 200


def merge_files(ws: Workspace, base: str, ours: str, theirs: str, path: str) -> bool:
    """Leave the merge in `ours`, and say whether it was clean."""
    old, mine, other = (Path(name).absolute() for name in (base, ours, theirs))
    merged = merge(old.read_bytes(), mine.read_bytes(), other.read_bytes(), path)
    if merged is None:
        labels = ("-L", "ours", "-L", "base", "-L", "theirs")
        process = ws.git.spawn("merge-file", *labels, str(mine), str(old), str(other))
        # Its exit status is the number of conflicts.
        ws.git.finish(process, ok=tuple(range(128)))
        return process.returncode == 0
    content, clashes = merged
    mine.write_bytes(content)
    for id in clashes:
        ws.note(f"{path}: both sides changed {id}.")
    return not clashes


def add_trailers(ws: Workspace, message_file: str) -> None:
    """Name, in a hand-made commit's message, each learning that it changes."""
    file = Path(message_file)
    message = file.read_bytes()
    # An empty message aborts the commit, and a trailer would make it go through. What a merge
    # brings is named by the commits that it brings.
    if _is_empty(ws, message) or Path(ws.git.git_dir, "MERGE_HEAD").exists():
        return
    changes = changesets.snapshot_changes(ws.snapshot(ws.head), ws.staged())
    present = set(message.splitlines())
    lines = (trailer("Learning-Id", change.id) for change in changes)
    options = [f"--trailer={line}" for line in lines if line.encode() not in present]
    for start in range(0, len(options), _TRAILERS_AT_ONCE):
        batch = options[start : start + _TRAILERS_AT_ONCE]
        message = ws.git.run(*_APPEND_TRAILERS, *batch, input=message.rstrip(b"\n") + b"\n")
    if options:
        file.write_bytes(message)


def _is_empty(ws: Workspace, message: bytes) -> bool:
    comment = ws.git.config.get("core.commentchar", "#").replace("auto", "#").encode()
    written = message.partition(comment + b" ------------------------ >8")[0]
    return all(line.startswith(comment) or not line.strip() for line in written.splitlines())
