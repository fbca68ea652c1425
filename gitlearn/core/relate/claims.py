"""What one text claims: its terms, which it urges and which it forbids, its names and amounts."""

from __future__ import annotations

from functools import cached_property, lru_cache
from itertools import chain, pairwise
from operator import attrgetter

from gitlearn.core.relate import wordlists
from gitlearn.core.relate.stances import Stances, stances
from gitlearn.core.relate.vocabulary import EDGE, Word, choices, read, topics, units
from gitlearn.core.relate.words import text_key


class Claim:
    """A text, analysed. Most texts resemble no other, so the finer points are found on demand."""

    def __init__(self, text: str) -> None:
        self.words = tuple(chain.from_iterable(map(read, text.split())))
        # The same as `text_key`, without splitting the text again.
        self.key = " ".join(filter(None, map(attrgetter("key"), self.words))) or text_key(text)
        self.terms = frozenset(filter(None, map(attrgetter("term"), self.words)))
        self.choices = self.terms & choices()
        self.subject = self.terms
        if self.choices:
            # Alternatives count as one term, which is what relates "use tabs" to "use spaces".
            self.subject = self.terms - self.choices | {topics()[term] for term in self.choices}
        self.opening, self.opens_with_denial = _opening(self.words)

    @property
    def first_term(self) -> str:
        return next((word.term for word in self.words if word.term), "")

    @cached_property
    def may_deny(self) -> bool:
        """A quick test that spares most texts the search for their stances."""
        return not wordlists.DENYING.isdisjoint(map(attrgetter("text"), self.words))

    @cached_property
    def stances(self) -> Stances:
        return stances(self.words)

    @cached_property
    def names(self) -> frozenset[str]:
        """Identifiers and proper names. A capital that opens a sentence makes no name."""
        return frozenset(b.term for a, b in pairwise(self.words) if b.is_name and a.role != "stop")

    @cached_property
    def force(self) -> frozenset[str]:
        """How strongly and how widely it holds, from words such as "may", "must" and "all"."""
        texts = {word.text for word in self.words}
        kinds = {kind for kind, words in wordlists.FORCES.items() if not texts.isdisjoint(words)}
        for index, word in enumerate(self.words):
            if word.is_number:
                before = {other.text for other in self.words[max(index - 2, 0) : index]}
                kinds |= {kind for kind, words in wordlists.BOUNDS.items() if before & words}
        # "Not allowed" says what "never" says, and "never A or B" lists both.
        return frozenset(kinds - {"permitted", "either"} if self.stances.denied else kinds)

    def after(self, openers: frozenset[str]) -> frozenset[str]:
        """The terms that directly follow any of these words."""
        return frozenset(b.term for a, b in pairwise(self.words) if a.text in openers)

    @cached_property
    def amounts(self) -> frozenset[tuple[str, str]]:
        """Each number that measures something, rather than names it, with its unit if any."""
        return frozenset((number, unit) for number, unit, measures in self._numbers if measures)

    @property
    def labels(self) -> set[str]:
        """Each number that names something, as in "shard 2"."""
        return {number for number, _, measures in self._numbers if not measures}

    @cached_property
    def _numbers(self) -> list[tuple[str, str, bool]]:
        words = (EDGE, EDGE, *self.words, EDGE)
        numbers = []
        for index, word in enumerate(words):
            if word.is_number:
                measures = _measures(*words[index - 2 : index + 2])
                numbers.append((word.term, _unit(words[index + 1]), measures))
        return numbers


def _unit(word: Word) -> str:
    return word.term if word.term in units() else ""


def _opening(words: tuple[Word, ...]) -> tuple[str, bool]:
    """The terms of the first statement, without its reason, and whether it holds a denial."""
    terms, denies = [], False
    for word in words:
        if word.role == "stop" or word.text in wordlists.REASONS:
            break
        if word.term:
            terms.append(word.term)
        elif word.role in ("negation", "rejection"):
            denies = True
    return " ".join(sorted(terms)), denies


def _measures(earlier: Word, before: Word, number: Word, after: Word) -> bool:
    if before.text in wordlists.NUMBERED:
        return False
    if _unit(after):
        return True
    if earlier.role == "stop" and before.term and after.role != "stop":
        return False  # "Port 80 is taken" is about a thing that the number names.
    if after.term.isalpha() and after.text.endswith("s") and not before.is_name:
        return True  # It counts something, as in "keep 3 replicas".
    is_version = before.is_name and (earlier.text in wordlists.CHOOSING or "." in number.text)
    return is_version or before.text in wordlists.MEASURES


@lru_cache(maxsize=8192)
def claim_of(text: str) -> Claim:
    return Claim(text)
