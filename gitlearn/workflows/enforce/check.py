"""Applying the enforced rules to anyone's changes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from gitlearn.adapters.git import diff, refs, worktree
from gitlearn.adapters.git.runner import Git
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.findings import Finding
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.model import Learning, Severity
from gitlearn.core.text import one_line
from gitlearn.core.triggers.added import ALLOW, Addition
from gitlearn.stores.learnings import in_force
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace

RULE = "violation"
SUMMARY = "A change adds what an enforced learning forbids"


def check(
    ws: Workspace, files: Sequence[str] = (), *, staged: bool = False, base: str | None = None
) -> list[Finding]:
    """Only added lines count. The rules are the trusted commit's, or the base's."""
    # pre-commit names a range so, for a push or in CI.
    if from_ref := not base and ws.git.env.get("PRE_COMMIT_FROM_REF"):
        base, staged = from_ref, False
    wanted = [_existing(ws, file) for file in files]
    target = refs.require(ws.git, base) if base else None
    rules = _rules(ws, target)
    if not rules:
        ws.note("No accepted learning is enforced on files, so there was nothing to check.")
        return []

    def findings_since(commit: str | None) -> list[Finding]:
        changed = diff.since(ws.git, commit, staged=staged)
        named = [c for c in changed if any(_is_under(c.path, path) for path in wanted or [""])]
        for path in diff.too_large(ws.git, named) if any(rule.adds for rule in rules) else []:
            ws.note(f"{path} is over 16 MiB, so it was not checked.")
        return list(violations(ws.git, rules, named))

    findings = findings_since(_fork(ws, target, base) if target else ws.head)
    if findings and not target and (merging := refs.resolve(ws.git, "MERGE_HEAD")):
        # What the other side of a merge already had is not new either.
        new_to_both = set(findings_since(merging))
        findings = [finding for finding in findings if finding in new_to_both]
    return sorted(findings, key=lambda finding: (finding.path, finding.line))


def _is_under(path: str, place: str) -> bool:
    return place in ("", path) or path.startswith(f"{place}/")


def _existing(ws: Workspace, file: str) -> str:
    path = worktree.relative(ws.git, file)
    if not os.path.lexists(os.path.join(ws.git.root, path)):
        raise GitlearnError("path", f"There is no file {path}: check the path.")
    return path


def _fork(ws: Workspace, target: str, name: str | None) -> str:
    fork = ws.head and refs.merge_base(ws.git, target, ws.head)
    if not fork:
        ws.note(f"No history in common with {name} is fetched, so every difference counts.")
    return fork or target


def _rules(ws: Workspace, base: str | None) -> list[Learning]:
    snapshot = ws.snapshot(base) if base else ws.trusted()
    muted = [] if base else in_force.load(ws, Events(ws, quick=True), None).muted
    enforced = snapshot.load(snapshot.enforced(snapshot.mask(snapshot.layout.seen_by(None))))
    return [r for r in enforced if r.id not in muted and (r.adds or r.protects_paths)]


def violations(git: Git, rules: list[Learning], files: list[diff.Changed]) -> Iterator[Finding]:
    def covering(path: str) -> list[Learning]:
        return [rule for rule in rules if scopes.in_scope(rule.scope, [path])]

    for file in files:
        for path in dict.fromkeys([file.path, file.old_path]):
            for rule in (rule for rule in covering(path) if rule.protects_paths):
                # People may edit what agents may not, and this cannot tell who did.
                yield _finding(rule, "warning", path, 1, "agents may not change this file")
    to_read = [file for file in files if any(rule.adds for rule in covering(file.path))]
    for path, before, after in diff.texts(git, to_read):
        change = Addition(path, before, after)
        for rule in covering(path):
            # Whether a needed command was run is known only in a session.
            severity: Severity = (
                "error" if rule.enforce == "block" and not rule.needs else "warning"
            )
            advice = f"mend it, or exempt the line with `{ALLOW} {rule.id}`"
            for line in change.violations(rule.id, rule.adds, rule.unless):
                yield _finding(rule, severity, path, line, advice)


def _finding(rule: Learning, severity: Severity, path: str, line: int, advice: str) -> Finding:
    words = one_line(redact_secrets(rule.text), 300)
    return Finding(RULE, severity, path, line, rule.id, None, f'[{rule.id}] "{words}": {advice}')
