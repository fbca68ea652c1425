"""Choosing what a lint run checks, and which config's limits it applies."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence

from gitlearn.adapters.git import objects, refs, worktree
from gitlearn.adapters.rulefiles import discovery
from gitlearn.core import sources
from gitlearn.core.config import CONFIG_PATH, Config, check, parse_config
from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import may_matter
from gitlearn.core.model import Learning
from gitlearn.core.problem import Problem
from gitlearn.stores import trust
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.learnings import changesets
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.lint.subject import Subject

# The settings that decide whether an entry fails lint.
_LIMITS = ("min_confidence", "duplicate_overlap", "max_per_run", "core_rules", "core_tokens")


def subject_of(ws: Workspace, files: Sequence[str], staged: bool, base: str | None) -> Subject:
    """`files`, `staged` and `base` are the command's own arguments."""
    named = {worktree.relative(ws.git, file) for file in files}
    is_commit_hook = bool(files) and "PRE_COMMIT" in ws.git.env
    if staged:
        snapshot = ws.staged()
    elif is_commit_hook:
        # A colleague will never see the other untracked files, so they cannot clash.
        snapshot = ws.working(only_new=named)
    else:
        snapshot = ws.working()
    base_commit = refs.require(ws.git, base) if base else None
    config, problems = _config(ws, staged, base_commit, base)

    # The files to report on. None stands for all, and so does naming the repository's root.
    wanted: set[str] | None = None
    if named and "" not in named:
        wanted = _files_under(ws, snapshot, named, quiet=is_commit_hook)
    elif staged and not files and not base:
        wanted = set(worktree.status(ws.git, [], staged=True))
    if wanted and CONFIG_PATH in wanted and not base and _limits_changed(ws, config):
        wanted = None
    elif wanted and not wanted.isdisjoint(snapshot.layout.agents):
        wanted |= _newly_collected(ws.snapshot(ws.head), snapshot)

    entries = snapshot.learnings if wanted is None or base else snapshot.around(wanted)
    subject = Subject(ws, snapshot, config, entries, base_commit or ws.head, problems)
    subject.staged = staged
    _put_uncommitted_last(subject)
    if base_commit:
        _compare_with_base(subject, base_commit)
    if wanted is not None:
        subject.files = wanted if subject.files is None else wanted & subject.files
        subject.focus_on(entry for entry in subject.focused if entry.file in wanted)
    return subject


def _put_uncommitted_last(subject: Subject) -> None:
    """Of two entries that clash, the one that is not committed yet is blamed, whatever its date."""
    head = subject.ws.snapshot(subject.ws.head)
    if subject.snapshot is head:
        return
    changes = changesets.snapshot_changes(head, subject.snapshot)
    new = {change.id for change in changes if change.action == "add"}
    subject.entries.sort(key=lambda entry: entry.id in new)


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
    paths = [file.path for file in new.files]
    return {path for path in paths if new.layout.location_of(path) != old.layout.location_of(path)}


def _files_under(ws: Workspace, snapshot: Snapshot, named: set[str], quiet: bool) -> set[str]:
    """The named files, and those that gitlearn reads in the named folders."""
    known = {file.path for file in snapshot.files}
    wanted = set(named)
    for path in sorted(named - known):
        if not os.path.lexists(os.path.join(ws.git.root, path)):
            raise GitlearnError("path", f"There is no file {path}: check the path.")
        wanted.update(inside for inside in known if inside.startswith(path + "/"))
        if not quiet and may_matter(path) and snapshot.layout.location_of(path):
            ws.note(f"{path} is ignored by git, so no agent gets it and it was not checked.")
    if not quiet and not any(_is_checked(snapshot, path, known) for path in wanted):
        ws.note("None of those files is a file of rules, an agent file or the config.")
    return wanted


def _is_checked(snapshot: Snapshot, path: str, known: set[str]) -> bool:
    if path in (CONFIG_PATH, sources.PATH) or discovery.is_team_file(path):
        return True
    layout = snapshot.layout
    return path in known and (bool(layout.location_of(path)) or path in layout.agents)


def _config(
    ws: Workspace, staged: bool, base: str | None, base_name: str | None
) -> tuple[Config, list[Problem]]:
    """The limits to apply, which a branch cannot loosen, and the problems of its own config."""
    if staged:
        blobs = worktree.list_index(ws.git, [CONFIG_PATH])[0]
        data = objects.read_files(ws.git, blobs, [CONFIG_PATH]).get(CONFIG_PATH)
        own = trust.Settings(*parse_config(data), CONFIG_PATH)
    else:
        own = trust.working_settings(ws.git, ws.db)
    if base:
        limits = trust.committed_settings(ws.git, ws.db, base, base_name or base)
    elif ws.trust.local:
        limits = own
    else:
        limits = ws.trust.settings
    if limits.problems != own.problems:
        # These problems are in another commit's config, so they are a remark and not a finding.
        try:
            check(limits.where, limits.problems)
        except GitlearnError as error:
            ws.note(f"{error.message} Its default was used.")
    return limits.config, own.problems


def _compare_with_base(subject: Subject, base: str) -> None:
    """Check only what the branch changed, against the rules as they will be once it is merged."""
    ws = subject.ws
    fork = ws.head and refs.merge_base(ws.git, base, ws.head)
    if not fork:
        ws.note(
            "No common history with the base is fetched, so every difference counts as changed."
        )
    subject.fork = fork or base
    start = ws.snapshot(subject.fork)
    # The index numbers a file by its path and content, so a new number is a changed file.
    old_files = {file.number for file in start.files}
    subject.files = {file.path for file in subject.snapshot.files if file.number not in old_files}
    subject.files |= _newly_collected(start, subject.snapshot)
    changed = _changed_since(start, subject)
    _bring_in_changes_of_base(subject, start, ws.snapshot(base), changed)
    subject.focus_on(changed)


def _bring_in_changes_of_base(
    subject: Subject, start: Snapshot, base: Snapshot, changed: list[Learning]
) -> None:
    """Do to the entries what a merge would. `changed` are those that the branch has changed."""
    ours = {change.id for change in changesets.snapshot_changes(start, subject.snapshot)}
    ours.update(entry.id for entry in changed)
    theirs = changesets.snapshot_changes(start, base)
    subject.superseded = {change.id for change in theirs} - ours

    our_places = {(entry.id, entry.file) for entry in changed}
    for change in theirs:
        if change.after is None or (change.id, change.after.file) in our_places:
            continue
        # What both sides added with one id, in different files, is a duplicate to report.
        if change.id in subject.superseded or change.action == "add":
            subject.arrived.append(change.after)
    kept = [entry for entry in subject.entries if entry.id not in subject.superseded]
    subject.entries = kept + subject.arrived


def _changed_since(start: Snapshot, subject: Subject) -> list[Learning]:
    """The entries that are new, edited, copied, newly misspelt or in another collection."""
    now = subject.snapshot
    old = {entry.id: _with_collection(entry, start) for entry in start.learnings}
    # An id that occurs more often than it did is new, or has been copied.
    added = Counter(e.id for e in subject.entries) - Counter(e.id for e in start.learnings)
    misspelt = {id for id, _ in _problems(now) - _problems(start)}
    changed = []
    for entry in subject.entries:
        if not subject.covers(entry.file):
            continue
        is_new = entry.id in added or entry.id in misspelt
        if is_new or old[entry.id] != _with_collection(entry, now):
            changed.append(entry)
    return changed


def _with_collection(entry: Learning, snapshot: Snapshot) -> tuple[Learning, str | None]:
    return entry, snapshot.layout.location_of(entry.file)


def _problems(snapshot: Snapshot) -> set[tuple[str | None, str]]:
    return {(problem.id, problem.message) for _, problem in snapshot.problems}
