"""Rules about one file or one entry."""

from __future__ import annotations

from collections.abc import Iterator

from gitlearn.core import scopes
from gitlearn.core.config import CONFIG_PATH
from gitlearn.core.findings import Finding
from gitlearn.core.guards.checks import inspect
from gitlearn.core.model import Learning
from gitlearn.stores.learnings import history
from gitlearn.workflows.lint.subject import Subject, finding


def syntax(subject: Subject) -> Iterator[Finding]:
    focused = {(entry.file, entry.id) for entry in subject.focused}
    for path, problem in subject.snapshot.problems:
        if (path, problem.id) in focused if problem.id else subject.covers(path):
            yield Finding(
                "syntax", problem.severity, path, problem.line, problem.id, None, problem.message
            )
    for entry in subject.focused:
        if not scopes.is_valid(entry.paths):
            yield finding("syntax", "error", entry, "paths is not gitignore-style: correct it")


def settings(subject: Subject) -> Iterator[Finding]:
    files = {str(path): agent.problems for path, agent in subject.snapshot.layout.agents.items()}
    for path, problems in {**files, CONFIG_PATH: subject.config_problems}.items():
        for problem in problems if subject.covers(path) else ():
            yield Finding(
                "config", problem.severity, path, problem.line, None, None, problem.message
            )


def duplicate_ids(subject: Subject) -> Iterator[Finding]:
    first: dict[str, Learning] = {}
    for place, entry in enumerate(subject.entries):
        other = first.setdefault(entry.id, entry)
        if other is not entry and place >= subject.first_focused:
            where = f"{other.file}:{other.line}" if other.line else other.file
            message = f"{entry.id} is also the id of the entry at {where}: give one a new id"
            yield finding("duplicate-id", "error", entry, message, other.id)


def low_confidence(subject: Subject) -> Iterator[Finding]:
    least = subject.config.min_confidence
    for entry in subject.focused:
        if entry.active and entry.confidence is not None and entry.confidence < least:
            message = f"{entry.confidence} is under min_confidence ({least}): confirm or remove it"
            yield finding("low-confidence", "error", entry, message)


def unsafe(subject: Subject) -> Iterator[Finding]:
    for entry in subject.focused:
        parts = [entry.title, entry.body, entry.ref, entry.run, entry.author, *entry.extra]
        parts += [entry.model, entry.reviewer, *entry.paths]
        for flag in inspect("\n\n".join(filter(None, parts))):
            # The others can be meant, and a reviewer can see them in a diff.
            severity = "error" if flag.kind in ("secret", "invisible") else "warning"
            advice = {"secret": "remove it and revoke it", "invisible": "remove it"}
            message = f"this entry {flag.message}: {advice.get(flag.kind, 'read it with care')}"
            yield finding("unsafe", severity, entry, message)


def resurrected(subject: Subject) -> Iterator[Finding]:
    base = subject.ws.snapshot(subject.base)
    removed = history.removed(subject.ws, subject.base, base.layout) if subject.focused else {}
    for entry in subject.focused:
        if entry.active and entry.id in removed:
            message = (
                f"{entry.id} was retired in {removed[entry.id][0][:8]}: "
                "remove it or, if it is wanted back, give it a new id"
            )
            yield finding(
                "resurrected", "warning" if base.get(entry.id) else "error", entry, message
            )
