"""What git itself calls: the merge driver and the commit-msg hook."""

from __future__ import annotations

from pathlib import Path

from gitlearn.core.merging import merge
from gitlearn.core.trailers import trailer
from gitlearn.stores import collections
from gitlearn.stores.workspace import Workspace


def merge_files(ws: Workspace, base: str, ours: str, theirs: str, path: str) -> bool:
    """Leave the merge in `ours`, and say whether it was clean."""
    files = [Path(name).absolute() for name in (base, ours, theirs)]
    merged = merge(files[0].read_bytes(), files[1].read_bytes(), files[2].read_bytes(), path)
    if merged is None:
        labels = ("-L", "ours", "-L", "base", "-L", "theirs")
        process = ws.git.spawn("merge-file", *labels, *map(str, (files[1], files[0], files[2])))
        ws.git.finish(process, ok=tuple(range(128)))
        return process.returncode == 0
    files[1].write_bytes(merged[0])
    for id in merged[1]:
        ws.note(f"{path}: both sides changed {id}.")
    return not merged[1]


def add_trailers(ws: Workspace, message_file: str) -> list[str]:
    """Name, in a hand-made commit's message, each learning that it changes."""
    file = Path(message_file)
    message = file.read_bytes()
    comment = ws.git.config.get("core.commentchar", "#").replace("auto", "#").encode()
    written = message.partition(comment + b" ------------------------ >8")[0]
    # An empty message aborts the commit, and a trailer would make it go through.
    if not any(line.strip() and not line.startswith(comment) for line in written.splitlines()):
        return []
    ids = [change.id for change in collections.snapshot_changes(ws.snapshot(ws.head), ws.staged())]
    lines = [
        line
        for id in ids
        if (line := trailer("Learning-Id", id)).encode() not in message.splitlines()
    ]
    for start in range(0, len(lines), 200):
        options = [f"--trailer={line}" for line in lines[start : start + 200]]
        exact = ("--no-divider", "--if-exists=add", "--if-missing=add", "--where=end")
        message = ws.git.run(
            "interpret-trailers", *exact, *options, input=message.rstrip(b"\n") + b"\n"
        )
    if lines:
        file.write_bytes(message)
    return ids
