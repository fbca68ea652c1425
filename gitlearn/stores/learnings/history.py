"""What git remembers of rules: their revisions, and those that were removed."""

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
    own = {folder + SHARED for folder in layout.folders}
    for locations in layout.audiences.values():
        own.update(locations)
    return pathspecs([".gitlearn", *sorted(p for p in own if not p.startswith(".gitlearn/"))])


def revisions(ws: Workspace, commit: str | None, learning: Learning) -> list[Revision]:
    """Every commit that changed an entry, oldest first, following its file through renames."""
    found: dict[str, Revision] = {}
    todo = [(commit, learning.file)] if commit else []
    followed = set()
    while todo:
        tip, path = todo.pop()
        followed.add(path)
        for entry, action in _touching(ws, tip, path, learning.id):
            # In one file's history, a rename looks like an addition or a removal.
            renames = {} if action == "edit" else log.renames(ws.git, entry.id)
            for old, new in renames.items():
                if new == path and old not in followed:
                    todo.append((entry.id, old))
            is_moved = path in renames or path in renames.values()
            what = "move" if is_moved else action
            found[entry.id] = Revision(entry.id, entry.author, entry.date, what)
    return list(found.values())[::-1]


def _touching(ws: Workspace, tip: str, path: str, id: str) -> Iterator[tuple[log.Commit, str]]:
    """The commits that changed an entry in one file, newest first, and what each did."""
    commits = log.file_changes(ws.git, "--full-history", tip, *pathspecs([path]))
    changed = entry_changes(ws.git, [commit.files for commit in commits])
    for commit, changes in zip(commits, changed, strict=True):
        for change in changes:
            if change.id == id:
                yield commit, change.action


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
        # After a rebase or a reset, the commits that are gone take their facts with them.
        gone = set(ws.git.text("rev-list", known, f"^{commit}").split())
        facts = {key: fact for key, fact in facts.items() if fact[0] not in gone}
        facts.update(scan([commit, f"^{known}"]))
    else:
        facts = scan([commit])
    ws.db.remember(slot, commit, facts)
    return dict(facts)


def removed(ws: Workspace, commit: str | None, layout: Layout) -> dict[str, tuple[str, Learning]]:
    """The last wording of each entry ever removed behind a commit, and what removed it."""

    def scan(span: list[str]) -> dict[str, Any]:
        commits = log.file_changes(ws.git, "--full-history", *span, *collection_specs(layout))
        altering = [entry for entry in reversed(commits) if _alters_a_file(entry)]
        return {gone.id: [by, vars(gone)] for by, gone in _retirements(ws, layout, altering)}

    facts = _accumulated(ws, "removed", commit, scan) if commit else {}
    return {id: (by, Learning(**fields)) for id, (by, fields) in facts.items()}


def _alters_a_file(commit: log.Commit) -> bool:
    return any(file.old for file in commit.files)


def _retirements(
    ws: Workspace, layout: Layout, commits: list[log.Commit]
) -> Iterator[tuple[str, Learning]]:
    """Each entry that one of the commits removed, with that commit's id."""
    rule_files = []
    for commit in commits:
        rule_files.append([file for file in commit.files if layout.location_of(file.path)])
    # The commit, the entry, and the blob of what was left of its file.
    missing = []
    for commit, changes in zip(commits, entry_changes(ws.git, rule_files), strict=True):
        new_blobs = {file.path: file.new.id for file in commit.files if file.new}
        for change in changes:
            if change.after is None:
                missing.append(
                    (commit.id, change.learning, new_blobs.get(change.learning.file, ""))
                )
    left = objects.read_objects(ws.git, (blob for _, _, blob in missing if blob))
    documents = {blob: parse_bytes(data, "") for blob, data in left.items()}
    for commit_id, learning, blob in missing:
        if blob not in documents or not _hides(documents[blob], learning.id):
            yield commit_id, learning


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
        deleted = {}
        for entry in reversed(commits):
            for file in entry.files:
                deleted[file.path] = [entry.id]
        return deleted

    return {path: fact[0] for path, fact in _accumulated(ws, "deleted", commit, scan).items()}
