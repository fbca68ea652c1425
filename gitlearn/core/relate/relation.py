"""How two rules relate: one pure, symmetric function of their bodies.

A duplicate is skipped and a sure conflict fails lint, so both are called only when nothing in the
wording speaks against it. Whatever is doubtful is `similar` or an unsure conflict, for a person.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from gitlearn.core.relate import contrasts, wordlists
from gitlearn.core.relate.claims import Claim, claim_of
from gitlearn.core.relate.words import same_text, text_key

__all__ = [
    "VERBS",
    "Relation",
    "RelationKind",
    "differ_in_first_term",
    "least_overlap",
    "relate",
    "same_text",
    "search_keys",
    "terms_of",
    "text_key",
]

RelationKind = Literal["duplicate", "conflict", "similar"]

VERBS = {"duplicate": "repeats", "conflict": "conflicts with", "similar": "resembles"}
# From this overlap, another choice or amount is made for the same purpose.
_SAME_PURPOSE = 0.4
# From this overlap, texts are alike even if they are short or fill one template.
_ALIKE = 0.6
# Fewer shared terms than this may be chance.
_TELLING_TERMS = 4
# The most terms that a rule of one clause has, and a rule of one sentence.
_SHORT, _LONG = 7, 14


@dataclass(frozen=True, slots=True)
class Relation:
    kind: RelationKind
    overlap: float
    """The share of their terms that the texts have in common (Jaccard), from 0 to 1."""
    sure: bool
    """True of duplicates, and of conflicts between texts that are otherwise the same."""


def least_overlap(size: int, duplicate_overlap: float) -> float:
    """The overlap below which texts are about different things, given the terms in the larger.

    It rises with length, because long rules share the stock phrases in which reasons are given.
    """
    if size <= _SHORT:
        floor = 0.2
    elif size <= _LONG:
        floor = 0.27
    else:
        floor = 1 / 3
    return min(duplicate_overlap, floor)


def search_keys(text: str) -> tuple[str, frozenset[str]]:
    """What to index a text by: a key that its copies share, and terms that related texts share."""
    claim = claim_of(text)
    return claim.key, claim.subject


def terms_of(text: str) -> frozenset[str]:
    """The stems of the words that say what a text is about."""
    return claim_of(text).terms


def differ_in_first_term(text: str, other: str) -> bool:
    """Whether `text` adds only its opening word to `other`: "encrypt backups", "sign backups"."""
    ours, theirs = claim_of(text), claim_of(other)
    if not ours.first_term.isalpha() or theirs.first_term in ours.terms:
        return False
    return ours.terms - theirs.terms == {ours.first_term}


def relate(a: str, b: str, duplicate_overlap: float = 0.6) -> Relation | None:
    """How two bodies relate, or None if they are about different things."""
    x, y = claim_of(a), claim_of(b)
    if x.key == y.key:
        return Relation("duplicate", 1.0, True)
    shared = len(x.subject & y.subject)
    overlap = shared / (len(x.subject) + len(y.subject) - shared) if shared else 0.0
    size = max(len(x.subject), len(y.subject))
    if not shared or overlap < least_overlap(size, duplicate_overlap):
        return Relation("conflict", overlap, False) if _open_opposed(x, y) else None
    if contrasts.same_condition(x, y):
        return Relation("similar", overlap, False)
    if disputed := _disputed(x, y, overlap, size):
        return Relation("conflict", overlap, _otherwise_same(x, y, disputed))
    if _at_odds(x, y):
        return Relation("conflict", overlap, False)
    if overlap >= duplicate_overlap and _restates(x, y):
        return Relation("duplicate", overlap, True)
    return Relation("similar", overlap, False) if _alike(x, y, overlap, shared) else None


def _open_opposed(x: Claim, y: Claim) -> bool:
    """Whether the first statements contradict each other, whatever reasons they go on to give."""
    if x.opening != y.opening or x.opens_with_denial == y.opens_with_denial:
        return False
    return not contrasts.negated(x, y).isdisjoint(x.opening.split())


def _disputed(x: Claim, y: Claim, overlap: float, size: int) -> frozenset[str]:
    """The terms on which no one can follow both texts."""
    # Long texts that are loosely alike nearly always deny some word that the other uses.
    if overlap < _SAME_PURPOSE and size > _LONG:
        return frozenset()
    disputed = contrasts.negated(x, y)
    if overlap >= _SAME_PURPOSE or len(x.subject & y.subject) >= min(2, size - 1):
        disputed |= contrasts.rivals(x, y) | contrasts.other_amounts(x, y)
    return disputed


def _otherwise_same(x: Claim, y: Claim, disputed: frozenset[str]) -> bool:
    differences = (x.terms ^ y.terms) | (x.stances.denied ^ y.stances.denied)
    if not differences <= disputed:
        return False
    if x.labels != y.labels:
        return False
    # "Use npm" excludes "use yarn", but "upgrade npm" and "upgrade yarn" can both be followed.
    chosen = x.after(wordlists.MEANS) | y.after(wordlists.MEANS) | contrasts.negated(x, y)
    return contrasts.rivals(x, y) <= chosen and not contrasts.exchanged(x, y, disputed)


def _at_odds(x: Claim, y: Claim) -> bool:
    if x.subject == y.subject and contrasts.opposed(x, y):
        return True
    return _open_opposed(x, y) or contrasts.chooses_otherwise(x, y)


def _alike(x: Claim, y: Claim, overlap: float, shared: int) -> bool:
    if contrasts.names_other_subject(x, y):
        return False
    if overlap >= _ALIKE:
        return True
    if contrasts.fills_template(x, y):
        return False
    if shared >= _TELLING_TERMS:
        return True
    return shared > 1 and overlap >= _SAME_PURPOSE and not contrasts.substituted(x, y)


def _restates(x: Claim, y: Claim) -> bool:
    """Whether the texts differ only as two wordings of one rule do."""
    # One more word makes a rule of two words another rule: "run tests", "run tests in Docker".
    if x.terms != y.terms and (len(x.terms & y.terms) < 3 or contrasts.substituted(x, y)):
        return False
    if x.force != y.force or contrasts.judges(x, y) or contrasts.judges(y, x):
        return False
    return not contrasts.qualified(x, y) and not contrasts.exchanged(x, y)
