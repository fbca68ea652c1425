"""Something wrong in a file."""

from __future__ import annotations

from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


class Problem(NamedTuple):
    """Something wrong in a file, at a line counted from one."""

    line: int
    message: str
    severity: Severity = "error"
    id: str | None = None
