"""What git remembers of learnings: their revisions, and those that were removed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gitlearn.adapters.git import log, refs
from gitlearn.adapters.git.objects import pathspecs
from gitlearn.core import trailers
from gitlearn.core.layout import Layout
from gitlearn.core.model import Change, Learning
from gitlearn.stores import proposals
from gitlearn.stores.collections import entry_changes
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
    return pathspecs([".gitlearn", *sorted(p for p in own if not p.startswith(".gitlearn/"))])


def _changes(
    ws: Workspace, layout: Layout, commits: list[log.Commit]
) -> list[tuple[log.Commit, list[Change]]]:
    files = [[f for f in commit.files if layout.location_of(f.path)] for commit in commits]
    return list(zip(commits, entry_changes(ws.git, files), strict=True))


def revisions(ws: Workspace, commit: str | None, learning: Learning) -> list[Revision]:
    """Every commit that changed an entry, oldest first, following its file through renames."""
    if commit is None:
        return []
    found: dict[str, Revision] = {}
    todo, followed = [(commit, learning.file)], set()
    while todo:
        tip, path = todo.pop()
        followed.add(path)
        commits = log.file_changes(ws.git, "--full-history", tip, *pathspecs([path]))
        for entry, changes in zip(
            commits, entry_changes(ws.git, [c.files for c in commits]), strict=True
        ):
            for change in changes:
                if change.id != learning.id:
                    continue
                action = change.action
                moves = log.renames(ws.git, entry.id) if action != "edit" else {}
                if path in (*moves, *moves.values()):
                    action = "move"
                    todo += [
                        (entry.id, old) for old in moves.keys() - followed if moves[old] == path
                    ]
                found[entry.id] = Revision(entry.id, entry.author, entry.date, action)
    return list(found.values())[::-1]


def proposed(ws: Workspace, proposal: str, action: str) -> Revision:
    [commit] = log.file_changes(ws.git, "-1", proposals.PREFIX + proposal, "--")
    return Revision(commit.id, commit.author, commit.date, f"propose {action}")


def evidence(ws: Workspace, revisions: list[Revision], id: str) -> str | None:
    """The quotation that the first commit's trailers give, unless a squash dropped it."""
    first = log.messages(ws.git, "-1", revisions[0].commit, "--") if revisions else []
    return trailers.read(first[0].text)[0].get(id) if first else None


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
        return {
            change.id: [entry.id, vars(change.learning)]
            for entry, changes in _changes(ws, layout, altering)
            for change in changes
            if change.after is None
        }

    facts = _accumulated(ws, "removed", commit, scan) if commit else {}
    return {id: (by, Learning(**fields)) for id, (by, fields) in facts.items()}


def deleted_files(ws: Workspace, commit: str) -> dict[str, str]:
    """Each path that was deleted or renamed away behind a commit, and the commit that did it."""

    def scan(span: list[str]) -> dict[str, Any]:
        commits = log.file_changes(ws.git, "--diff-filter=D", f"-{DELETIONS_SEARCHED}", *span, "--")
        return {file.path: [entry.id] for entry in reversed(commits) for file in entry.files}

    return {path: fact[0] for path, fact in _accumulated(ws, "deleted", commit, scan).items()}
