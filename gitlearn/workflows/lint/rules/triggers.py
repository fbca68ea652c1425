"""Lint rules about when an entry applies, and what it refuses."""

from __future__ import annotations

from collections.abc import Iterator

from gitlearn.core import scopes
from gitlearn.core.findings import Finding
from gitlearn.core.triggers import advice
from gitlearn.workflows.lint.rules.stale import Files
from gitlearn.workflows.lint.subject import Rule, Subject, finding


def scope(subject: Subject) -> Iterator[Finding]:
    files = Files(subject.ws, staged=subject.staged)
    for entry in subject.focused:
        # An enforced rule's scope may name files that must never exist, so it is not checked.
        is_scoped = (
            entry.active and entry.paths and not entry.shared_from and scopes.is_valid(entry.paths)
        )
        if is_scoped and not entry.enforce and not files.ever_matched(entry.scope):
            message = f"its scope {', '.join(entry.paths)} matches no file: check the pattern"
            yield finding("scope", "warning", entry, message)


def trigger(subject: Subject) -> Iterator[Finding]:
    for entry in subject.focused:
        if not entry.active:
            continue
        for problem in advice.why_never(entry):
            yield finding("trigger", "warning", entry, f"{problem}: correct or remove it")


def enforce(subject: Subject) -> Iterator[Finding]:
    for entry in subject.focused:
        if not (entry.active and entry.enforce):
            continue
        if advice.refuses_nothing(entry):
            why = next(
                advice.why_never(entry), "give it a `command`, `adds`, `needs`, `tool` or `paths`"
            )
            message = f"`enforce` has nothing to match: {why}"
            yield finding("enforce", "error", entry, message)
        elif urged := advice.refused_advice(entry):
            message = f"it would refuse '{urged}', which it recommends: narrow it, or add `unless`"
            yield finding("enforce", "error", entry, message)


RULES = [
    Rule("scope", "An entry's scope matches no file", scope, gates_accept=False),
    Rule("trigger", "A trigger can never fire", trigger, gates_accept=False),
    Rule("enforce", "An enforced entry has nothing to match, or refuses its own advice", enforce),
]
