"""A would-be learning."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Draft:
    """What capture is given, before it has an id, a file or a verdict."""

    body: str
    title: str | None = None
    category: str = "tip"
    source: str = "manual"
    confidence: float | None = None
    tier: str = "pattern"
    paths: list[str] = field(default_factory=list)
    author: str | None = None
    model: str | None = None
    ref: str | None = None
    # A quotation from the run or comment. It goes in the commit, never in the ledger.
    evidence: str | None = None
    derived_from: list[str] = field(default_factory=list)
    # The rest is set only by imports, which keep what the other tool recorded.
    id: str | None = None
    run: str | None = None
    date: str | None = None
    applied: int = 0
    extra: list[str] = field(default_factory=list)
