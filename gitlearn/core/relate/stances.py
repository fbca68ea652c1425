"""Which of its terms a text urges and which it denies, found clause by clause."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from gitlearn.core.relate import wordlists
from gitlearn.core.relate.vocabulary import EDGE, Word

Stance = Literal["urged", "denied", "aside", "unclear"]


class Stances(NamedTuple):
    """A term that is both urged and denied, or is only a circumstance, is in neither set."""

    urged: frozenset[str]
    denied: frozenset[str]
    denials: list[frozenset[str]]
    """The denied terms, phrase by phrase."""


def stances(words: Sequence[Word]) -> Stances:
    urged: set[str] = set()
    phrases = []
    for stance, terms in _clauses(words):
        if stance == "urged":
            urged.update(terms)
        elif stance == "denied":
            phrases.append(frozenset(terms))
    denied = frozenset().union(*phrases)
    return Stances(frozenset(urged - denied), denied - urged, [each - urged for each in phrases])


def _clauses(words: Sequence[Word]) -> Iterator[tuple[Stance, list[str]]]:
    stance: Stance = "urged"
    terms: list[str] = []
    previous, preferring = EDGE, False
    for word in words:
        if word.role == "term":
            terms.append(word.term)
        elif word.text == "not" and preferring and previous.term and stance == "urged":
            # "Use X not Y" is a contrast, though it lacks its comma.
            yield stance, terms
            stance, terms = "denied", []
        elif word.role == "negation":
            stance = _reversed(stance)
        elif following := _opened(word, previous, stance, preferring):
            if word.text in wordlists.DISMISSALS:
                stance = "denied"
            yield stance, terms
            stance, terms = following, []
        preferring = word.role != "stop" and (preferring or word.text in wordlists.PREFERRING)
        previous = word
    yield stance, terms


def _opened(word: Word, previous: Word, stance: Stance, preferring: bool) -> Stance | None:
    """The stance of the clause that this word opens, if it opens one."""
    if word.role == "filler":
        is_contrast = (previous.text, word.text) in wordlists.CONTRASTS
        if is_contrast or (preferring and word.text == "over"):
            return "denied"
        return "aside" if word.text in ("that", "which") and previous.term else None
    if word.role == "urging":
        return "urged" if stance == "unclear" else None
    if word.role == "rejection":
        # "To avoid" gives a reason, and "never X without Y" asks for Y.
        return "aside" if previous.text == "to" else _reversed(stance)
    if word.role == "comma":
        # After a denial, a comma may continue the denied list or begin a new instruction.
        return "unclear" if stance in ("denied", "unclear") else "urged"
    return "aside" if word.role == "condition" else "urged"


def _reversed(stance: Stance) -> Stance:
    return "urged" if stance == "denied" else "denied"
