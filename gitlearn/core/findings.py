"""What lint reports."""

from __future__ import annotations

from dataclasses import dataclass

from gitlearn.core.model import Severity


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    path: str
    line: int
    id: str | None
    related: str | None
    message: str
