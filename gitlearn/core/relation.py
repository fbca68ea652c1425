"""How two learnings relate: one pure, symmetric function of their bodies."""

from __future__ import annotations

from dataclasses import dataclass

from gitlearn.core.claims import claim_of
from gitlearn.core.words import same_text, text_key

__all__ = ["Relation", "relate", "same_text", "text_key"]

RELATED_OVERLAP = 0.5


@dataclass(frozen=True)
class Relation:
    kind: str
    overlap: float
    sure: bool


def relate(a: str, b: str, duplicate_overlap: float = 0.6) -> Relation | None:
    if same_text(a, b):
        return Relation("duplicate", 1.0, True)
    x, y = claim_of(a), claim_of(b)
    overlap = 2 * len(x.terms & y.terms) / (len(x.terms) + len(y.terms) or 1)
    if overlap < min(RELATED_OVERLAP, duplicate_overlap):
        return None
    if x.urged & y.denied or x.denied & y.urged:
        return Relation("conflict", overlap, x.terms == y.terms)
    if overlap >= duplicate_overlap and (x.terms <= y.terms or y.terms <= x.terms):
        return Relation("duplicate", overlap, True)
    return Relation("similar", overlap, False)
