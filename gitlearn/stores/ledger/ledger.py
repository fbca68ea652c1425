"""Writing events: first to the spool, then as immutable chunks in the ledger's history."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress

from gitlearn.adapters.git import objects, refs, worktree
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import Event, digest, parse_events, random_id
from gitlearn.core.text import now
from gitlearn.stores.workspace import LEDGER_BRANCH, Workspace

REF = "refs/gitlearn/ledger"
SPOOL_LIMIT = 256
# Files that hold only `applied` events. Nothing that runs before a prompt needs to read them.
APPLIED = "applied-"
# Who writes the ledger where git has no identity, as in CI.
_ANONYMOUS = {
    "GIT_AUTHOR_NAME": "gitlearn",
    "GIT_AUTHOR_EMAIL": "gitlearn@localhost",
    "GIT_COMMITTER_NAME": "gitlearn",
    "GIT_COMMITTER_EMAIL": "gitlearn@localhost",
}


def remote_ref(ws: Workspace) -> str:
    return f"refs/remotes/{ws.remote}/{LEDGER_BRANCH}"


def clone_id(ws: Workspace) -> str:
    """A random name for this clone, which tells its own decisions from the team's."""
    path = os.path.join(ws.folder, "clone")
    if not os.path.isdir(path):
        # Renaming a folder that holds the name succeeds for exactly one of several racers.
        mine = f"{path}-{random_id()}"
        with suppress(OSError):
            worktree.replace_file(os.path.join(mine, random_id(12)), b"")
            try:
                os.rename(mine, path)
            except OSError:
                os.remove(os.path.join(mine, os.listdir(mine)[0]))
                os.rmdir(mine)
    return min(os.listdir(path), default="") if os.path.isdir(path) else ""


def spooled(ws: Workspace) -> list[str]:
    try:
        names = os.listdir(os.path.join(ws.folder, "spool"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [name for name in names if name.endswith(".jsonl")]


def read_spooled(ws: Workspace, name: str) -> list[Event]:
    try:
        with open(os.path.join(ws.folder, "spool", name), "rb") as file:
            return parse_events(file.read())
    except FileNotFoundError:
        return []


def record(ws: Workspace, events: list[Event]) -> None:
    """Each write is a new file, so writers need no lock and a flush cannot lose an event."""
    if not events:
        return
    clone = clone_id(ws)
    lines = "".join(event._replace(data={**event.data, "clone": clone}).line() for event in events)
    prefix = APPLIED if all(event.type == "applied" for event in events) else ""
    name = f"{prefix}{random_id(16)}.jsonl"
    worktree.replace_file(os.path.join(ws.folder, "spool", name), lines.encode())
    if len(spooled(ws)) > SPOOL_LIMIT:
        # The events are safe in the spool; the next flush reports whatever stops this one.
        with suppress(GitlearnError):
            flush(ws)


def flush(ws: Workspace) -> None:
    """Move the spool into the ledger. Being killed halfway leaves copies, which count once."""
    with ws.writing():
        names = spooled(ws)
        files = _chunks([event for name in names for event in read_spooled(ws, name)])
        if files:
            _commit(ws, objects.write_blobs(ws.git, files), [], "Record events")
        for name in names:
            with suppress(FileNotFoundError):
                os.remove(os.path.join(ws.folder, "spool", name))


def _chunks(events: list[Event]) -> dict[str, bytes]:
    """One file for each day, named by its content."""
    days: dict[str, set[str]] = defaultdict(set)
    for event in events:
        day = event.at[:10]
        if not day.replace("-", "").isdecimal():
            day = str(now().date())
        days[f"{day[:7]}/{day[8:]}"].add(event.line())
    files = {}
    for folder, lines in days.items():
        text = "".join(sorted(lines))
        files[f"events/{folder}/{digest(text)}.jsonl"] = text.encode()
    return files


def merge(ws: Workspace, theirs: str) -> None:
    """Take in another ledger. Chunks are named by their content, so this is a union of files."""
    with ws.writing():
        ours = tip(ws)
        if ours and refs.is_ancestor(ws.git, theirs, ours):
            return
        if ours is None or refs.is_ancestor(ws.git, ours, theirs):
            refs.move(ws.git, REF, theirs, ours)
            ws.refresh()
            return
        changes = objects.diff_trees(ws.git, ours, theirs)
        added = {c.path: c.new.id for c in changes if c.new and not c.old and is_chunk(c.path)}
        _commit(ws, dict(added), [theirs], "Merge ledgers")


def is_chunk(path: str) -> bool:
    return path.startswith("events/") and path.endswith(".jsonl")


def tip(ws: Workspace) -> str | None:
    return ws.refs[REF].commit if REF in ws.refs else None


def _commit(ws: Workspace, blobs: dict[str, str | None], others: list[str], message: str) -> None:
    ours = tip(ws)
    commit = objects.write_commit(
        ws.git,
        objects.write_tree(ws.git, ours, blobs),
        [*filter(None, [ours]), *others],
        # The branch holds no code, so a forge should not run the project's pipeline on it.
        f"{message}\n\n[skip ci]\n",
        # A flush can happen inside an agent's hook, where nobody can type a passphrase.
        sign=False,
        env=None if refs.find_identity(ws.git) else _ANONYMOUS,
    )
    refs.move(ws.git, REF, commit, ours)
    ws.refresh()
