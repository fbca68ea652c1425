"""Checking learnings: the whole store, some files of it, or what a branch changes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace

from gitlearn.adapters.git import objects, refs, worktree
from gitlearn.core.config import CONFIG_PATH, Config, check, parse_config
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.findings import RULES, Finding
from gitlearn.core.guards import redact_secrets
from gitlearn.core.layout import may_matter
from gitlearn.core.model import Change, Problem
from gitlearn.core.text import keyword
from gitlearn.stores import collections, trust
from gitlearn.stores.snapshot import Snapshot
from gitlearn.stores.vectors import open_vectors
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.lint import caps, entries, relations, stale
from gitlearn.workflows.lint.subject import Subject

_CHECKS = {
    entries.syntax: ("syntax",),
    entries.settings: ("config",),
    entries.duplicate_ids: ("duplicate-id",),
    entries.low_confidence: ("low-confidence",),
    entries.unsafe: ("unsafe",),
    entries.resurrected: ("resurrected",),
    relations.related: ("duplicate", "conflict", "similar"),
    caps.run_cap: ("run-cap",),
    caps.apply_cap: ("apply-cap",),
    caps.core_cap: ("core-cap",),
    stale.stale: ("stale",),
}


def lint(
    ws: Workspace,
    files: Sequence[str] = (),
    *,
    staged: bool = False,
    base: str | None = None,
    select: Iterable[str] = (),
    strict: bool = False,
    fix: bool = False,
    semantic: bool | None = None,
) -> list[Finding]:
    rules = _selected(select)
    if fix and staged:
        raise UsageError("--fix edits the working tree, which --staged does not read: choose one.")
    subject = _subject(ws, files, staged, base)
    if fix:
        from gitlearn.workflows.lint.fix import fix_files

        for path in fix_files(subject):
            ws.note(f"Fixed {path}")
        subject = _subject(ws, files, staged, base)
    # Unasked, embeddings would make findings depend on whose machine it is.
    subject.vectors = open_vectors(ws, bool(semantic))
    findings = _run(subject, rules)
    return [replace(finding, severity="error") for finding in findings] if strict else findings


def failures(
    ws: Workspace, snapshot: Snapshot, changes: list[Change]
) -> dict[str, tuple[str, str]]:
    """For each changed entry that lint would fail, the rule and what to do about it."""
    order = {change.id: place for place, change in enumerate(changes) if change.after}
    if not order:
        return {}
    subject = Subject(ws, snapshot, ws.config, snapshot.learnings, ws.head)
    subject.focus_on(
        sorted((e for e in subject.entries if e.id in order), key=lambda e: order[e.id])
    )
    subject.files = set()
    found: dict[str, tuple[str, str]] = {}
    for finding in _run(subject, set(RULES) - {"stale", "similar", "apply-cap", "config"}):
        if finding.severity == "error" and finding.id:
            clash = finding.rule in ("duplicate", "conflict")
            advice = f"{finding.message.rpartition(': ')[0]}: use --replace or --keep-both"
            found.setdefault(finding.id, (finding.rule, f"{advice if clash else finding.message}."))
    return found


def _selected(select: Iterable[str]) -> set[str]:
    names = {keyword(name) for names in select for name in names.split(",") if name.strip()}
    if unknown := names - RULES.keys():
        raise UsageError(f"'{min(unknown)}' is not a lint rule: use {', '.join(RULES)}.")
    return names or set(RULES)


def _run(subject: Subject, rules: set[str]) -> list[Finding]:
    findings = [
        replace(finding, message=redact_secrets(finding.message))
        for run_check, names in _CHECKS.items()
        if rules.intersection(names)
        for finding in run_check(subject)
        if finding.rule in rules
    ]
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.rule))


def _subject(ws: Workspace, files: Sequence[str], staged: bool, base: str | None) -> Subject:
    named = {worktree.relative(ws.git, file) for file in files}
    # At commit time a colleague will never see the untracked files, so they cannot clash.
    hooked = bool(files) and "PRE_COMMIT" in ws.git.env
    snapshot = ws.staged() if staged else ws.working(only_new=named if hooked else None)
    base_commit = refs.require(ws.git, base) if base else None
    config, problems = _config(ws, staged, base_commit, base)
    subject = Subject(ws, snapshot, config, snapshot.learnings, base_commit or ws.head, problems)
    subject.staged = staged
    if base_commit:
        _compare_with_base(subject, base_commit)
    elif staged and not files:
        subject.files = set(worktree.status(ws.git, [], staged=True))
        subject.focus_on(e for e in subject.entries if e.file in subject.files)
    if files and "" not in named:
        wanted = _files_under(subject, named, quiet=hooked)
        subject.files = wanted if subject.files is None else wanted & subject.files
        subject.focus_on(entry for entry in subject.focused if entry.file in wanted)
    return subject


def _files_under(subject: Subject, named: set[str], quiet: bool) -> set[str]:
    ws, layout = subject.ws, subject.snapshot.layout
    known = {row[1] for row in subject.snapshot.files}
    wanted = named & known
    for path in sorted(named - known):
        if not os.path.lexists(os.path.join(ws.git.root, path)):
            raise GitlearnError("path", f"There is no file {path}: check the path.")
        wanted.update(inside for inside in known if inside.startswith(path + "/"))
        if not quiet and may_matter(path) and layout.location_of(path):
            ws.note(f"{path} is ignored by git, so no agent gets it and it was not checked.")
    checked = (p for p in wanted if layout.location_of(p) or p in layout.agents or p == CONFIG_PATH)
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
    ours = {change.id for change in collections.snapshot_changes(start, subject.snapshot)}
    old_files = {row[0] for row in start.files}
    subject.files = {row[1] for row in subject.snapshot.files if row[0] not in old_files}
    theirs = collections.snapshot_changes(start, ws.snapshot(base))
    superseded = {change.id for change in theirs} - ours
    subject.entries = [entry for entry in subject.entries if entry.id not in superseded]
    changed = [
        entry
        for entry in subject.entries
        if entry.file in subject.files
        and (entry.id in ours or _is_copy(start, entry.id, entry.file))
    ]
    places = {(entry.id, entry.file) for entry in changed}
    subject.arrived = [
        change.after
        for change in theirs
        if change.after and (change.id in superseded or not change.before)
        if (change.id, change.after.file) not in places
    ]
    subject.entries += subject.arrived
    subject.focus_on(changed)


def _is_copy(start: Snapshot, id: str, file: str) -> bool:
    original = start.get(id)
    return original is not None and original.file != file
