"""Applying the rules to anyone's changes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gitlearn.adapters.git import diff, objects, refs
from gitlearn.core.errors import UsageError
from gitlearn.core.findings import UNREADABLE, VIOLATION, Finding
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.model import Learning
from gitlearn.core.problem import Severity
from gitlearn.core.text import count, one_line
from gitlearn.core.triggers.added import ALLOW
from gitlearn.core.triggers.violations import Facts, violations
from gitlearn.stores.learnings import accepted, links
from gitlearn.stores.learnings.triggers import enforced_trigger
from gitlearn.stores.local import pauses
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.enforce import comparison
from gitlearn.workflows.enforce.comparison import Comparison, as_text


class Checked(NamedTuple):
    findings: list[Finding]
    # What was read, as in "2 files staged". None if nothing was, and a note has said why.
    what: str | None
    # Why the judge could not run, or not finish.
    failure: str | None = None


def check(
    ws: Workspace,
    files: Sequence[str] = (),
    *,
    staged: bool = False,
    base: str | None = None,
    judge: bool = False,
    model: str | None = None,
    strict: bool = False,
    progress: Callable[[str], None] = lambda message: None,
) -> Checked:
    """Only changed lines count. The team's rules are the trusted commit's, or the base's."""
    if model and not judge:
        raise UsageError("--model names the judge's model: add --judge.")
    # pre-commit names a range so, for a push or in CI.
    if not base and ws.git.env.get("PRE_COMMIT_FROM_REF"):
        base, staged = ws.git.env["PRE_COMMIT_FROM_REF"], False
    commit = refs.require(ws.git, base) if base else None
    rules = [rule for rule in accepted.enforced(ws, commit) if rule.adds or rule.protects_paths]
    paused = pauses.load(ws.folder)
    if skipped := [rule.id for rule in rules if pauses.covers(paused, rule.id)]:
        ws.note(f"Paused in this clone, and so not checked: {' '.join(skipped)}.")
        rules = [rule for rule in rules if rule.id not in skipped]
    unreadable = accepted.unreadable(ws, commit) if judge else _unreadable_enforced(ws, commit)
    if not (rules or unreadable or judge):
        if not skipped:
            ws.note("Nothing was checked: no rule is enforced on files. `--judge` checks any rule.")
        return Checked([], None)

    changes = comparison.compare(ws, files, staged, base)
    findings = _violations(ws, rules, changes.files)
    for side in changes.other_sides:
        new_there = set(_violations(ws, rules, side))
        findings = [finding for finding in findings if finding in new_there]
    checked = Checked(findings, f"{count(len(changes.files), 'file')} {changes.description}")
    if not changes.files:
        advice = "" if staged or base else " To check commits, name their start with `--base REF`."
        ws.note(f"Nothing was checked: there is no file {changes.description}.{advice}")
        checked = Checked([], None)
    elif judge:
        # The judge loads the models and a Markdown parser, which each commit's check does without.
        from gitlearn.workflows.enforce.judge_diff import judge_diff

        judged = judge_diff(ws, changes, commit, model, progress)
        unreadable += judged.unreadable
        what = checked.what if rules else None
        if judged.rules:
            what = f"{checked.what}, judged against {count(judged.rules, 'rule')}"
        checked = Checked(findings + judged.findings, what, judged.failure)

    findings = checked.findings + _unchecked(unreadable, changes, staged)
    if strict:
        findings = [replace(finding, severity="error") for finding in findings]
    findings.sort(key=lambda finding: (finding.path, finding.line))
    return checked._replace(findings=findings)


def _violations(ws: Workspace, rules: list[Learning], files: list[diff.Changed]) -> list[Finding]:
    triggers = [enforced_trigger(rule) for rule in rules]
    for path in diff.too_large(ws.git, files):
        if any(trigger.adds and trigger.covers(path) for trigger in triggers):
            ws.note(f"{path} is over 16 MiB, so it was not checked.")
    facts = Facts(branch=comparison.branch(ws) if any(rule.branches for rule in rules) else None)

    by_id = {rule.id: rule for rule in rules}
    places = links.places(ws) if accepted.trusted_commit(ws) else {}
    findings = []
    for found in violations(triggers, comparison.as_action(ws, triggers, files), facts):
        rule = by_id[found.rule.id]
        severity: Severity = "warning"
        if found.kind == "path":
            # People may edit what agents may not, and this cannot tell who did.
            advice = "agents may not change this file"
        else:
            advice = f"fix it, or exempt the line with `{ALLOW} {rule.id}`"
            if found.kind == "limit":
                advice = found.text.rstrip(".")
            # Whether a needed command was run is known only in a session.
            if rule.enforce == "block" and not rule.needs:
                severity = "error"
        whose = " (your personal rule)" if rule.is_personal else ""
        if rule.id in places:
            whose += f" ({places[rule.id].id})"
        message = f'[{rule.id}]{whose} "{one_line(redact_secrets(rule.text), 300)}": {advice}'
        path = as_text(found.path)
        findings.append(Finding(VIOLATION, severity, path, found.line, rule.id, None, message))
    return findings


def _unreadable_enforced(ws: Workspace, base: str | None) -> list[accepted.Unreadable]:
    """The team's rule files that have an error, and may hold an enforced rule."""
    errors = accepted.unreadable(ws, base)
    paths = [error.path for error in errors]
    texts = objects.read_files(
        ws.git, objects.list_tree(ws.git, base or ws.trust.commit, paths), paths
    )
    # Without the NULs, the word is found in a file that was saved as UTF-16 too.
    return [e for e in errors if b"enforce" in texts.get(e.path, b"").replace(b"\0", b"").lower()]


def _unchecked(
    errors: list[accepted.Unreadable], changes: Comparison, staged: bool
) -> list[Finding]:
    """A broken rule fails the check, but neither somebody's commit nor the change that fixes it."""
    changed = {path for file in changes.files for path in (file.path, file.old_path)}
    is_being_fixed = any(error.path in changed for error in errors)
    severity: Severity = "warning" if staged or is_being_fixed else "error"
    findings = []
    for path, line, why in errors:
        message = f"{why}. Until that is fixed, changes may not be checked against the rules there"
        findings.append(Finding(UNREADABLE, severity, path, line, None, None, message))
    return findings
