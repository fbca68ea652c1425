"""Lint rules about one file or one entry."""

from __future__ import annotations

from collections.abc import Iterator

from gitlearn.adapters.git import worktree
from gitlearn.core import scopes, sources
from gitlearn.core.config import CONFIG_PATH
from gitlearn.core.findings import Finding
from gitlearn.core.guards import entry as guards
from gitlearn.core.model import Learning
from gitlearn.stores.learnings import history
from gitlearn.workflows.lint.subject import Rule, Subject, finding


def syntax(subject: Subject) -> Iterator[Finding]:
    focused = {(entry.file, entry.id) for entry in subject.focused}
    for path, problem in subject.snapshot.problems:
        # A problem with no id is the whole file's.
        is_checked = (path, problem.id) in focused if problem.id else subject.covers(path)
        if is_checked:
            yield Finding(
                "syntax", problem.severity, path, problem.line, problem.id, None, problem.message
            )
    for entry in subject.focused:
        if not scopes.is_valid(entry.paths):
            yield finding("syntax", "error", entry, "paths is not gitignore-style: correct it")


def settings(subject: Subject) -> Iterator[Finding]:
    files = {str(path): agent.problems for path, agent in subject.snapshot.layout.agents.items()}
    if subject.covers(sources.PATH):
        files[sources.PATH] = sources.parse(worktree.read(subject.ws.git, sources.PATH))[1]
    for path, problems in {**files, CONFIG_PATH: subject.config_problems}.items():
        if not subject.covers(path):
            continue
        for problem in problems:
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


# Any other flag is a warning: such text can be meant, and a reviewer can see it in a diff.
_UNSAFE_ERRORS = {"secret": "remove it and revoke it", "invisible": "remove it"}


def unsafe(subject: Subject) -> Iterator[Finding]:
    for entry in subject.focused:
        for flag in guards.flags(entry):
            problem = f"this entry {flag.message}"
            if flag.kind in _UNSAFE_ERRORS:
                yield finding("unsafe", "error", entry, f"{problem}: {_UNSAFE_ERRORS[flag.kind]}")
            else:
                yield finding("unsafe", "warning", entry, f"{problem}: read it with care")


def resurrected(subject: Subject) -> Iterator[Finding]:
    base = subject.ws.snapshot(subject.base)
    removed = history.removed(subject.ws, subject.base, base.layout) if subject.focused else {}
    for entry in subject.focused:
        if entry.active and entry.id in removed and not entry.shared_from:
            message = (
                f"{entry.id} was retired in {removed[entry.id][0][:8]}: "
                "remove it or, if it is wanted back, give it a new id"
            )
            yield finding(
                "resurrected", "warning" if base.get(entry.id) else "error", entry, message
            )


def edited_copies(subject: Subject) -> Iterator[Finding]:
    for entry in subject.focused:
        if entry.shared_from and entry.original != sources.fingerprint(entry):
            message = (
                f"this copy from {entry.shared_from} was edited by hand: restore it, then use "
                f"`gitlearn edit {entry.id}`, which makes a local rule in its place"
            )
            yield finding("shared", "error", entry, message)


RULES = [
    Rule("shared", "A copy of a shared rule differs from its source", edited_copies),
    Rule("syntax", "A file or entry cannot be read as written", syntax),
    Rule("duplicate-id", "Two entries share an id", duplicate_ids),
    Rule("low-confidence", "An entry's confidence is under min_confidence", low_confidence),
    Rule("unsafe", "An entry holds a secret, hidden text or a dangerous instruction", unsafe),
    Rule("resurrected", "A retired id has come back", resurrected),
    Rule(
        "config",
        "The config or an agent file has a wrong value or an unknown key",
        settings,
        gates_accept=False,
    ),
]
