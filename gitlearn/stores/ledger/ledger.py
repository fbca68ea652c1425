"""Writing events: first to the spool, then as immutable chunks in the ledger's history."""

from __future__ import annotations

import re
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
        files = chunks([event for name in names for event in spool.read(ws.folder, name)])
        if files:
            _commit(ws, objects.write_blobs(ws.git, files | _NO_DEPLOYS), [], "Record events")
        for name in names:
            spool.remove(ws.folder, name)


def chunks(events: list[Event]) -> dict[str, bytes]:
    """One file for each day, named by its content."""
    days: dict[str, set[str]] = defaultdict(set)
    for event in events:
        day = event.at[:10]
        if not re.fullmatch(r"\d{4}-\d\d-\d\d", day, re.ASCII):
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
        changes = objects.diff_trees(ws.git, ours, theirs)
        # Following a ledger that has lost or changed a chunk would lose its events here too.
        is_sound = not any(
            (c.old and is_chunk(c.path, c.old)) or (c.new and _is_in_the_way(c.path, c.new))
            for c in changes
        )
        if is_sound and (ours is None or refs.is_ancestor(ws.git, ours, theirs)):
            refs.move(ws.git, REF, theirs, ours)
            ws.refresh()
            return
        added = {
            c.path: c.new.id for c in changes if c.new and not c.old and is_chunk(c.path, c.new)
        }
        _commit(ws, dict(added), [theirs], "Merge ledgers")


def chunks_in(ws: Workspace, tips: list[str]) -> list[str]:
    files = (file for tip in tips for file in objects.list_tree(ws.git, tip).items())
    return list(dict.fromkeys(blob.id for path, blob in files if is_chunk(path, blob)))


def is_chunk(path: str, blob: objects.Blob) -> bool:
    is_named_so = re.fullmatch(r"events/([\w-]+/){0,6}\w[\w.-]*\.jsonl", path, re.ASCII)
    return bool(is_named_so) and blob.mode in objects.FILE_MODES


def _is_in_the_way(path: str, blob: objects.Blob) -> bool:
    """Whether it stands where a flush must put a folder or a plain file."""
    takes_a_place = re.search(r"^events(/[\d-]+){0,2}$|\.jsonl?/", path)
    return bool(takes_a_place) or blob.mode not in objects.FILE_MODES


def tip(ws: Workspace) -> str | None:
    return ws.refs[REF].commit if REF in ws.refs else None


def _commit(ws: Workspace, blobs: dict[str, str | None], others: list[str], message: str) -> None:
    ours = tip(ws)
    commit = write_commit(ws, objects.write_tree(ws.git, ours, blobs), [ours, *others], message)
    refs.move(ws.git, REF, commit, ours)
    ws.refresh()


def write_commit(ws: Workspace, tree: str, parents: list[str | None], message: str) -> str:
    return objects.write_commit(
        ws.git,
        tree,
        [parent for parent in parents if parent],
        # The branch holds no code, so a forge should not run the project's pipeline on it.
        # Cloudflare Pages looks for the mark only at the start.
        f"[skip ci] {message}\n",
        # A flush can happen inside an agent's hook, where nobody can type a passphrase.
        sign=False,
        env=None if refs.find_identity(ws.git) else _ANONYMOUS,
    )
