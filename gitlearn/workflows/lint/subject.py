"""What one lint run looks at, and the shape of a lint rule."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from gitlearn.core.config import Config
from gitlearn.core.findings import Finding
from gitlearn.core.model import Learning
from gitlearn.core.problem import Problem, Severity
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.index.vectors import Vectors
from gitlearn.stores.learnings import instructions
from gitlearn.stores.learnings.instructions import Instructions
from gitlearn.stores.workspace import Workspace


@dataclass
class Subject:
    """Of two entries that clash, the later is blamed, so those being checked are put last."""

    ws: Workspace
    snapshot: Snapshot
    config: Config
    # Those being checked, and at least those others that share an id or a cap with them.
    entries: list[Learning]
    # The commit that the entries being checked would join.
    base: str | None
    config_problems: list[Problem] = field(default_factory=list)
    # The files being checked, or None for all.
    files: set[str] | None = None
    # Entries that reached the base after the branch began, which the snapshot lacks.
    arrived: list[Learning] = field(default_factory=list)
    # Ids that the base has changed or removed since, whose entries in the snapshot are out of date.
    superseded: set[str] = field(default_factory=set)
    first_focused: int = 0
    staged: bool = False
    # With `--base`: the commit at which the branch left the base.
    fork: str | None = None
    vectors: Vectors | None = None

    def __post_init__(self) -> None:
        self.entries = sorted(self.entries, key=lambda entry: entry.date or "")

    @cached_property
    def instructions(self) -> Instructions:
        return (
            instructions.staged(self.ws.git) if self.staged else instructions.on_disk(self.ws.git)
        )

    def focus_on(self, entries: Iterable[Learning]) -> None:
        focused = list(entries)
        chosen = set(map(id, focused))
        others = [entry for entry in self.entries if id(entry) not in chosen]
        self.entries, self.first_focused = others + focused, len(others)

    @property
    def focused(self) -> list[Learning]:
        return self.entries[self.first_focused :]

    def active(self) -> list[tuple[Learning, bool]]:
        """Each active entry, and whether it is being checked."""
        first = self.first_focused
        return [(entry, n >= first) for n, entry in enumerate(self.entries) if entry.active]

    def whole_store(self) -> list[Learning]:
        current = [entry for entry in self.snapshot.learnings if entry.id not in self.superseded]
        return current + self.arrived

    def covers(self, path: str) -> bool:
        return self.files is None or path in self.files


class Rule(NamedTuple):
    name: str
    summary: str
    # Several rules may share a check, which then runs once.
    check: Callable[[Subject], Iterable[Finding]]
    # Whether `accept` runs it, and refuses a change for its errors.
    gates_accept: bool = True


def finding(
    rule: str, severity: Severity, entry: Learning, message: str, related: str | None = None
) -> Finding:
    return Finding(rule, severity, entry.file, entry.line, entry.id, related, message)
