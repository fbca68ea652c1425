"""Writing events: first to the spool, then as immutable chunks in the ledger's history."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress

from gitlearn.adapters.git import objects, refs
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import Event, digest
from gitlearn.core.text import now
from gitlearn.stores.ledger import spool
from gitlearn.stores.workspace import LEDGER_BRANCH, Workspace

REF = "refs/gitlearn/ledger"
SPOOL_LIMIT = 256
# Vercel builds every branch whose own settings do not say otherwise.
_NO_DEPLOYS = {"vercel.json": b'{"git": {"deploymentEnabled": false}}\n'}
# Who writes the ledger where git has no identity, as in CI.
_ANONYMOUS = {
    "GIT_AUTHOR_NAME": "gitlearn",
    "GIT_AUTHOR_EMAIL": "gitlearn@localhost",
    "GIT_COMMITTER_NAME": "gitlearn",
    "GIT_COMMITTER_EMAIL": "gitlearn@localhost",
}


def remote_ref(ws: Workspace) -> str:
    return f"refs/remotes/{ws.remote}/{LEDGER_BRANCH}"


def record(ws: Workspace, events: list[Event]) -> None:
    spool.write(ws.folder, events)
    if events and len(spool.names(ws.folder)) > SPOOL_LIMIT:
        # The events are safe in the spool, so this waits for nobody and reports nothing.
        with suppress(GitlearnError), ws.writing(wait=False):
            flush(ws)


def flush(ws: Workspace) -> None:
    """Move the spool into the ledger. Being killed halfway leaves copies, which count once."""
    with ws.writing():
        names = spool.names(ws.folder)
        files = _chunks([event for name in names for event in spool.read(ws.folder, name)])
        if files:
            _commit(ws, objects.write_blobs(ws.git, files | _NO_DEPLOYS), [], "Record events")
        for name in names:
            spool.remove(ws.folder, name)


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
        # Cloudflare Pages looks for the mark only at the start.
        f"[skip ci] {message}\n",
        # A flush can happen inside an agent's hook, where nobody can type a passphrase.
        sign=False,
        env=None if refs.find_identity(ws.git) else _ANONYMOUS,
    )
    refs.move(ws.git, REF, commit, ours)
    ws.refresh()
