"""Checking the rules: all of them, those of some files, or what a branch changes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.findings import Finding
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.model import Change
from gitlearn.core.text import keyword
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.lint.fix import fix_files
from gitlearn.workflows.lint.rules import (
    caps,
    entries,
    instruction_files,
    relations,
    stale,
    triggers,
)
from gitlearn.workflows.lint.scope import subject_of
from gitlearn.workflows.lint.subject import Subject

_GROUPS = (entries, relations, caps, stale, triggers, instruction_files)
RULES = {rule.name: rule for group in _GROUPS for rule in group.RULES}
# The findings that a reviewer answers with "replace" or "keep both".
CLASHES = ("duplicate", "conflict")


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
    subject = subject_of(ws, files, staged, base)
    if fix:
        for path in fix_files(subject):
            ws.note(f"Fixed {path}")
        subject = subject_of(ws, files, staged, base)
    # Embeddings are used only when asked for, so that every machine gives the same findings.
    subject.vectors = ws.vectors(bool(semantic))
    findings = _run(subject, rules)
    return [replace(finding, severity="error") for finding in findings] if strict else findings


def failures(ws: Workspace, snapshot: Snapshot, changes: list[Change]) -> dict[str, GitlearnError]:
    """For each changed entry that lint would fail, why. The error's code is the lint rule."""
    order = {change.id: place for place, change in enumerate(changes) if change.after}
    if not order:
        return {}
    near = snapshot.around({change.learning.file for change in changes})
    subject = Subject(ws, snapshot, ws.config, near, ws.head)
    subject.focus_on(
        sorted((e for e in subject.entries if e.id in order), key=lambda e: order[e.id])
    )
    subject.files = set()
    found: dict[str, GitlearnError] = {}
    for finding in _run(subject, {rule.name for rule in RULES.values() if rule.gates_accept}):
        if finding.severity == "error" and finding.id:
            found.setdefault(finding.id, _refusal(finding, snapshot))
    return found


def _refusal(finding: Finding, snapshot: Snapshot) -> GitlearnError:
    other = snapshot.get(finding.related or "")
    if other and finding.rule in CLASHES:
        problem = relations.clash_with(finding.rule, other)
        return GitlearnError(finding.rule, problem, "use --replace or --keep-both")
    return GitlearnError(finding.rule, f"{finding.message}.")


def _selected(select: Iterable[str]) -> set[str]:
    names = {keyword(name) for name in ",".join(select).split(",") if name.strip()}
    if unknown := names - RULES.keys():
        raise UsageError(f"'{min(unknown)}' is not a lint rule: use {', '.join(RULES)}.")
    return names or set(RULES)


def _run(subject: Subject, rules: set[str]) -> list[Finding]:
    # Several lint rules may share one check, which runs once.
    checks = dict.fromkeys(rule.check for rule in RULES.values() if rule.name in rules)
    findings = []
    for check in checks:
        findings += [_masked(finding) for finding in check(subject) if finding.rule in rules]
    return sorted(findings, key=lambda finding: (finding.path, finding.line, finding.rule))


def _masked(finding: Finding) -> Finding:
    message = redact_secrets(finding.message)
    return finding if message == finding.message else replace(finding, message=message)
