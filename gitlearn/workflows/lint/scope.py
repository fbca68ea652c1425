"""Choosing what a lint run checks, and by whose limits."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from gitlearn.adapters.git import objects, refs, worktree
from gitlearn.core import sources
from gitlearn.core.config import CONFIG_PATH, Config, check, parse_config
from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import may_matter
from gitlearn.core.model import Learning, Problem
from gitlearn.stores import trust
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.learnings import changesets
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.lint.subject import Subject

_LIMITS = ("min_confidence", "duplicate_overlap", "max_per_run", "core_rules", "core_tokens")


def subject_of(ws: Workspace, files: Sequence[str], staged: bool, base: str | None) -> Subject:
    named = {worktree.relative(ws.git, file) for file in files}
    # At commit time a colleague will never see the untracked files, so they cannot clash.
    hooked = bool(files) and "PRE_COMMIT" in ws.git.env
    snapshot = ws.staged() if staged else ws.working(only_new=named if hooked else None)
    base_commit = refs.require(ws.git, base) if base else None
    config, problems = _config(ws, staged, base_commit, base)
    wanted = _files_under(ws, snapshot, named, quiet=hooked) if files and "" not in named else None
    if staged and not files and not base:
        wanted = set(worktree.status(ws.git, [], staged=True))
    if wanted and CONFIG_PATH in wanted and not base and _limits_changed(ws, config):
        wanted = None
    elif wanted and not wanted.isdisjoint(snapshot.layout.agents):
        wanted |= _newly_collected(ws.snapshot(ws.head), snapshot)
    entries = snapshot.learnings if wanted is None or base else snapshot.around(wanted)
    subject = Subject(ws, snapshot, config, entries, base_commit or ws.head, problems)
    subject.staged = staged
    if snapshot is not (head := ws.snapshot(ws.head)):
        # Of two that clash, blame the one that is not committed yet, whatever its date.
        new = {c.id for c in changesets.snapshot_changes(head, snapshot) if c.action == "add"}
        subject.entries.sort(key=lambda entry: entry.id in new)
    if base_commit:
        _compare_with_base(subject, base_commit)
    if wanted is not None:
        subject.files = wanted if subject.files is None else wanted & subject.files
        subject.focus_on(entry for entry in subject.focused if entry.file in wanted)
    return subject


def _limits_changed(ws: Workspace, config: Config) -> bool:
    """A change to a limit involves every entry."""
    if not (ws.trust.local and ws.head):
        return False
    old = trust.committed_settings(ws.git, ws.db, ws.head, "HEAD").config
    return any(getattr(old, limit) != getattr(config, limit) for limit in _LIMITS)


def _newly_collected(old: Snapshot, new: Snapshot) -> set[str]:
    """The files that a changed `learning.file` has made part of a collection."""
    if old.layout.agents == new.layout.agents:
        return set()
    places = {file.path: new.layout.location_of(file.path) for file in new.files}
    return {path for path, place in places.items() if place != old.layout.location_of(path)}


def _files_under(ws: Workspace, snapshot: Snapshot, named: set[str], quiet: bool) -> set[str]:
    layout = snapshot.layout
    known = {file.path for file in snapshot.files}
    wanted = named & known
    for path in sorted(named - known):
        if not os.path.lexists(os.path.join(ws.git.root, path)):
            raise GitlearnError("path", f"There is no file {path}: check the path.")
        wanted.update(inside for inside in known if inside.startswith(path + "/"))
        if not quiet and may_matter(path) and layout.location_of(path):
            ws.note(f"{path} is ignored by git, so no agent gets it and it was not checked.")
    checked = (
        p
        for p in wanted
        if layout.location_of(p) or p in layout.agents or p in (CONFIG_PATH, sources.PATH)
    )
    if not quiet and not any(checked):
        ws.note("None of those files is a learnings file, an agent file or the config.")
    return wanted


def _config(
    ws: Workspace, staged: bool, base: str | None, base_name: str | None
) -> tuple[Config, list[Problem]]:
    """The limits to apply, which a branch cannot loosen, and the problems of its own config."""
    own = trust.working_settings(ws.git, ws.db)
    if staged:
        blobs = worktree.list_index(ws.git, [CONFIG_PATH])[0]
        data = objects.read_files(ws.git, blobs, [CONFIG_PATH]).get(CONFIG_PATH)
        own = trust.Settings(*parse_config(data), CONFIG_PATH)
    if base:
        limits = trust.committed_settings(ws.git, ws.db, base, base_name or base)
    else:
        limits = own if ws.trust.local else ws.trust.settings
    if limits is not own and limits.problems != own.problems:
        try:
            check(limits.where, limits.problems)
        except GitlearnError as error:
            ws.note(f"{error.message} Its default was used.")
    return limits.config, own.problems


def _compare_with_base(subject: Subject, base: str) -> None:
    """Judge the branch's changes against the store as it will be once the branch is merged."""
    ws = subject.ws
    fork = ws.head and refs.merge_base(ws.git, base, ws.head)
    if not fork:
        ws.note(
            "No common history with the base is fetched, so every difference counts as changed."
        )
    start = ws.snapshot(fork or base)
    old_files = {file.number for file in start.files}
    subject.files = {file.path for file in subject.snapshot.files if file.number not in old_files}
    subject.files |= _newly_collected(start, subject.snapshot)
    changed = _changed_since(start, subject)
    ours = {change.id for change in changesets.snapshot_changes(start, subject.snapshot)}
    theirs = changesets.snapshot_changes(start, ws.snapshot(base))
    superseded = {change.id for change in theirs} - ours - {entry.id for entry in changed}
    places = {(entry.id, entry.file) for entry in changed}
    subject.arrived = [
        change.after
        for change in theirs
        if change.after and (change.id in superseded or change.action == "add")
        if (change.id, change.after.file) not in places
    ]
    subject.superseded = superseded
    subject.entries = [e for e in subject.entries if e.id not in superseded] + subject.arrived
    subject.focus_on(changed)


def _changed_since(start: Snapshot, subject: Subject) -> list[Learning]:
    """The entries that are new, edited, copied, newly misspelt or in another collection."""
    now, earlier = subject.snapshot, start.learnings
    old = {entry.id: _identity(entry, start) for entry in earlier}
    copied = Counter(e.id for e in subject.entries) - Counter(e.id for e in earlier)
    misspelt = {id for id, _ in _problems(now) - _problems(start)}
    return [
        entry
        for entry in subject.entries
        if subject.covers(entry.file)
        if entry.id in copied or entry.id in misspelt or old[entry.id] != _identity(entry, now)
    ]


def _identity(entry: Learning, snapshot: Snapshot) -> object:
    return entry, snapshot.layout.location_of(entry.file)


def _problems(snapshot: Snapshot) -> set[tuple[str | None, str]]:
    return {(problem.id, problem.message) for _, problem in snapshot.problems}
