"""How two learnings relate: one pure, symmetric function of their bodies.

A duplicate is skipped and a sure conflict fails lint, so both are called only when nothing in the
wording speaks against it. Whatever is doubtful is `similar` or an unsure conflict, for a person.
"""

from __future__ import annotations

from dataclasses import dataclass

from gitlearn.core import contrasts, lexicon
from gitlearn.core.claims import Claim, claim_of
from gitlearn.core.words import same_text, text_key

__all__ = ["RELATED_OVERLAP", "Relation", "relate", "same_text", "text_key"]

RELATED_OVERLAP = 0.3
"""Texts that overlap less are about different things."""

# Another choice or amount is a conflict only if it is made for much the same purpose.
_SAME_PURPOSE = 0.4
# Short texts share a word or two by chance, so likeness is judged as if they had a few more.
_CHANCE_TERMS = 2
# With this overlap, even the shortest texts are alike.
_ALIKE = 0.6
_FEW_TERMS = 5


@dataclass(frozen=True)
class Relation:
    kind: str
    """`conflict`, `duplicate` or `similar`."""
    overlap: float
    """The share of their terms that the texts have in common (Jaccard), from 0 to 1."""
    sure: bool
    """True of duplicates, and of conflicts between texts that are otherwise the same."""


def relate(a: str, b: str, duplicate_overlap: float = 0.6) -> Relation | None:
    """How two bodies relate, or None if they are about different things."""
    x, y = claim_of(a), claim_of(b)
    if x.key == y.key:
        return Relation("duplicate", 1.0, True)
    shared = len(x.subject & y.subject)
    total = len(x.subject) + len(y.subject) - shared
    overlap = shared / total if shared else 0.0
    if not shared or overlap < min(RELATED_OVERLAP, duplicate_overlap):
        return Relation("conflict", overlap, False) if _open_opposed(x, y) else None
    if disputed := _disputed(x, y, overlap, shared):
        return Relation("conflict", overlap, _otherwise_same(x, y, disputed))
    if _at_odds(x, y):
        return Relation("conflict", overlap, False)
    if overlap >= duplicate_overlap and _restates(x, y):
        return Relation("duplicate", overlap, True)
    alike = overlap >= _ALIKE or shared / (total + _CHANCE_TERMS) >= RELATED_OVERLAP
    if alike and not contrasts.names_other_subject(x, y):
        return Relation("similar", overlap, False)
    return None


def _open_opposed(x: Claim, y: Claim) -> bool:
    """Whether the first statements contradict each other, whatever reasons they go on to give."""
    if x.opening != y.opening or x.opens_with_denial == y.opens_with_denial:
        return False
    return not contrasts.negated(x, y).isdisjoint(x.opening.split())


def _disputed(x: Claim, y: Claim, overlap: float, shared: int) -> frozenset[str]:
    """The terms on which no one can follow both texts."""
    if overlap >= _SAME_PURPOSE:
        return contrasts.negated(x, y) | contrasts.rivals(x, y) | contrasts.other_amounts(x, y)
    # Long texts that are loosely alike nearly always deny some word that the other uses.
    return contrasts.negated(x, y) if shared <= _FEW_TERMS else frozenset()


def _otherwise_same(x: Claim, y: Claim, disputed: frozenset[str]) -> bool:
    if not (x.terms ^ y.terms) | (x.stances.denied ^ y.stances.denied) <= disputed:
        return False
    # "Use npm" excludes "use yarn", but "upgrade npm" and "upgrade yarn" can both be followed.
    chosen = x.after(lexicon.MEANS) | y.after(lexicon.MEANS) | contrasts.negated(x, y)
    return contrasts.rivals(x, y) <= chosen and not contrasts.exchanged(x, y, disputed)


def _at_odds(x: Claim, y: Claim) -> bool:
    if x.subject == y.subject and contrasts.opposed(x, y):
        return True
    return _open_opposed(x, y) or contrasts.chooses_otherwise(x, y)


def _restates(x: Claim, y: Claim) -> bool:
    """Whether the texts differ only as two wordings of one rule do."""
    # One more word makes a rule of two words another rule: "run tests", "run tests in Docker".
    if x.terms != y.terms and (len(x.terms & y.terms) < 3 or contrasts.substituted(x, y)):
        return False
    return not contrasts.qualified(x, y) and not contrasts.exchanged(x, y)
