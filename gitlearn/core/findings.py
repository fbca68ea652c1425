"""What `lint` and `check` report."""

from __future__ import annotations

from dataclasses import dataclass

from gitlearn.core.problem import Severity

# The kinds of finding that `check` has. Lint's are its lint rules.
VIOLATION, JUDGED, UNREADABLE = "violation", "judged", "unreadable"
CHECKS = {
    VIOLATION: "A change adds what an enforced rule forbids",
    JUDGED: "A model finds that a change breaks a rule",
    UNREADABLE: "A rule could not be read, so changes were not checked against it",
}


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    path: str
    line: int
    id: str | None
    related: str | None
    message: str
