"""What git remembers of learnings: their revisions, and those that were removed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from gitlearn.adapters.git import log, objects, refs
from gitlearn.adapters.git.objects import pathspecs
from gitlearn.core import trailers
from gitlearn.core.fileformat.grammar import Document, parse_bytes
from gitlearn.core.layout import SHARED, Layout
from gitlearn.core.model import Learning
from gitlearn.stores.learnings import proposals
from gitlearn.stores.learnings.changesets import entry_changes
from gitlearn.stores.local.files import QUOTATIONS
from gitlearn.stores.workspace import Workspace

# How far back a first look for deleted files goes, counted in commits that deleted something.
DELETIONS_SEARCHED = 5000


@dataclass(frozen=True)
class Revision:
    commit: str
    author: str
    date: str
    action: str


def collection_specs(layout: Layout) -> list[str]:
    own = {place for places in layout.audiences.values() for place in places}
    own |= {folder + SHARED for folder in layout.folders}
    return pathspecs([".gitlearn", *sorted(p for p in own if not p.startswith(".gitlearn/"))])


def revisions(ws: Workspace, commit: str | None, learning: Learning) -> list[Revision]:
    """Every commit that changed an entry, oldest first, following its file through renames."""
    found: dict[str, Revision] = {}
    todo, followed = [(commit, learning.file)] if commit else [], set()
    while todo:
        tip, path = todo.pop()
        followed.add(path)
        for entry, action in _touching(ws, tip, path, learning.id):
            moves = log.renames(ws.git, entry.id) if action != "edit" else {}
            moved = path in (*moves, *moves.values())
            todo += [(entry.id, old) for old in moves.keys() - followed if moves[old] == path]
            step = "move" if moved else action
            found[entry.id] = Revision(entry.id, entry.author, entry.date, step)
    return list(found.values())[::-1]


def _touching(ws: Workspace, tip: str, path: str, id: str) -> Iterator[tuple[log.Commit, str]]:
    """The commits that changed an entry in one file, newest first, and what each did."""
    commits = log.file_changes(ws.git, "--full-history", tip, *pathspecs([path]))
    changed = entry_changes(ws.git, [commit.files for commit in commits])
    for commit, changes in zip(commits, changed, strict=True):
        yield from ((commit, change.action) for change in changes if change.id == id)


def proposed(ws: Workspace, proposal: str, action: str) -> Revision:
    [commit] = log.file_changes(ws.git, "-1", proposals.PREFIX + proposal, "--")
    return Revision(commit.id, commit.author, commit.date, f"propose {action}")


def evidence(ws: Workspace, revisions: list[Revision], id: str) -> str | None:
    """The quotation in the first commit's trailers, or the one that was kept in this clone."""
    first = log.messages(ws.git, "-1", revisions[0].commit, "--") if revisions else []
    committed = trailers.read(first[0].text)[0].get(id) if first else None
    return committed or QUOTATIONS.get(ws.folder, id)


def _accumulated(
    ws: Workspace, slot: str, commit: str, scan: Callable[[list[str]], dict[str, Any]]
) -> dict[str, Any]:
    """Facts of the form `key: [commit, …]` over a history, reading only commits not yet read."""
    # Deepening a shallow clone adds history behind a commit that was already read.
    slot += ":shallow" if refs.is_shallow(ws.git) else ""
    known, facts = ws.db.recall(slot)
    if known == commit:
        return dict(facts)
    if known and refs.resolve(ws.git, known):
        left = set(ws.git.text("rev-list", known, f"^{commit}").split())
        facts = {key: fact for key, fact in facts.items() if fact[0] not in left}
        facts.update(scan([commit, f"^{known}"]))
    else:
        facts = scan([commit])
    ws.db.remember(slot, commit, facts)
    return dict(facts)


def removed(ws: Workspace, commit: str | None, layout: Layout) -> dict[str, tuple[str, Learning]]:
    """The last wording of each entry ever removed behind a commit, and what removed it."""

    def scan(span: list[str]) -> dict[str, Any]:
        commits = log.file_changes(ws.git, "--full-history", *span, *collection_specs(layout))
        altering = [entry for entry in reversed(commits) if any(file.old for file in entry.files)]
        return {gone.id: [by, vars(gone)] for by, gone in _retirements(ws, layout, altering)}

    facts = _accumulated(ws, "removed", commit, scan) if commit else {}
    return {id: (by, Learning(**fields)) for id, (by, fields) in facts.items()}


def _retirements(
    ws: Workspace, layout: Layout, commits: list[log.Commit]
) -> Iterator[tuple[str, Learning]]:
    files = [[f for f in commit.files if layout.location_of(f.path)] for commit in commits]
    blobs = {(c.id, f.path): f.new.id for c in commits for f in c.files if f.new}
    missing = [
        (commit.id, change.learning, blobs.get((commit.id, change.learning.file), ""))
        for commit, changes in zip(commits, entry_changes(ws.git, files), strict=True)
        for change in changes
        if change.after is None
    ]
    left = objects.read_objects(ws.git, (blob for _, _, blob in missing if blob))
    documents = {blob: parse_bytes(data, "") for blob, data in left.items()}
    for commit, learning, blob in missing:
        if blob not in documents or not _hides(documents[blob], learning.id):
            yield commit, learning


def _hides(document: Document, id: str) -> bool:
    """Whether an entry that cannot be read is missing only because its file was damaged."""
    if document.broken:
        return True
    written = re.compile(rf"\bid:\s*{re.escape(id)}(?![\w-])")
    return bool(document.problems) and any(map(written.search, document.lines))


def deleted_files(ws: Workspace, commit: str) -> dict[str, str]:
    """Each path that was deleted or renamed away behind a commit, and the commit that did it."""

    def scan(span: list[str]) -> dict[str, Any]:
        commits = log.file_changes(ws.git, "--diff-filter=D", f"-{DELETIONS_SEARCHED}", *span, "--")
        return {file.path: [entry.id] for entry in reversed(commits) for file in entry.files}

    return {path: fact[0] for path, fact in _accumulated(ws, "deleted", commit, scan).items()}
