"""What a body of texts shows about its own words: which tell a subject, and which are padding.

Two texts alone cannot show that "in the billing service" is incidental and "for sessions" is not.
Thousands can: the first turns up beside anything, the second beside the same few words.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import reduce
from itertools import chain
from operator import and_

from gitlearn.core.relate.claims import Claim

# Fewer texts than this may agree by chance.
RECURRING = 3
SAMPLE = 64
# A term is telling (it shows a subject) if some other term is in NEIGHBOUR_SHARE of its texts,
# and LIFT times as often there as in the whole corpus.
NEIGHBOUR_SHARE, LIFT = 0.25, 2.5
# If a text has at most DETAILS terms that are not telling, each weighs at most DETAIL_WEIGHT of its
# heaviest telling term.
DETAILS, DETAIL_WEIGHT = 4, 0.3
# No term weighs more than one that is in a hundredth of the texts.
RAREST = 100
# Added to the number of texts, so that no term counts as common in a small corpus.
PRIOR = 30

Vector = dict[str, float]


def wording(claim: Claim) -> frozenset[str]:
    """The terms, without the numbers of tickets, shards and the like."""
    return claim.terms - claim.labels


def unit(weights: Vector) -> Vector:
    length = math.hypot(*weights.values())
    return {term: weight / length for term, weight in weights.items()}


def cosine(x: Vector, y: Vector) -> float:
    # An exact sum does not depend on the order of a set, so every clone groups alike.
    return math.fsum([x[term] * y[term] for term in x.keys() & y.keys()])


class Corpus:
    def __init__(self, claims: Sequence[Claim]) -> None:
        self.size = len(claims)
        wordings = [wording(claim) for claim in claims]
        indexes: dict[str, list[int]] = defaultdict(list)
        # For each term, one bit for each text that holds it; and for each that also denies it.
        self._holders: dict[str, int] = defaultdict(int)
        self._deniers: dict[str, int] = defaultdict(int)
        for index, claim in enumerate(claims):
            for term in wordings[index]:
                indexes[term].append(index)
                self._holders[term] |= 1 << index
            if claim.may_deny:
                for term in claim.stances.denied:
                    self._deniers[term] |= 1 << index
        self.frequency = {term: len(found) for term, found in indexes.items()}
        self.telling: set[str] = set()
        for term, found in indexes.items():
            sample = [wordings[index] for index in _spread(found)]
            if self._has_usual_neighbour(term, sample):
                self.telling.add(term)

    def _has_usual_neighbour(self, term: str, sample: list[frozenset[str]]) -> bool:
        if len(sample) < RECURRING:
            return False
        if self.frequency[term] * LIFT > self.size:
            return True
        least = max(RECURRING, NEIGHBOUR_SHARE * len(sample))
        return any(
            times >= least and times / len(sample) >= LIFT * self.frequency[other] / self.size
            for other, times in Counter(chain.from_iterable(sample)).items()
            if other != term
        )

    def rarity(self, term: str) -> float:
        return math.log(min(RAREST, (self.size + PRIOR) / self.frequency[term]))

    def vector(self, claim: Claim) -> Vector:
        """The weight of each term, scaled to a length of one."""
        weights = {term: self.rarity(term) for term in sorted(wording(claim))}
        telling = [weight for term, weight in weights.items() if term in self.telling]
        loose = weights.keys() - self.telling
        if len(telling) > 1 and len(loose) <= DETAILS:
            ceiling = DETAIL_WEIGHT * max(telling)
            weights.update({term: min(weights[term], ceiling) for term in loose})
        return unit(weights)

    def together(self, *terms: str) -> int:
        """How many texts hold all of these terms."""
        return reduce(and_, map(self._holders.__getitem__, terms)).bit_count()

    def is_tied(self, term: str, subject: str) -> bool:
        """Whether a term belongs with another, rather than turning up there as anywhere."""
        times = self.together(term, subject)
        expected = self.frequency[subject] * self.frequency[term] / self.size
        return times >= RECURRING and times >= LIFT * expected + math.sqrt(times)

    def exclude_each_other(self, a: str, b: str, subject: str) -> bool:
        """Whether a subject has two terms together only as in "A instead of B"."""
        both = self._holders[a] & self._holders[b] & self._holders[subject]
        return not both & ~(self._deniers[a] ^ self._deniers[b])


def _spread(indexes: list[int]) -> list[int]:
    """At most SAMPLE of the indexes, evenly spaced."""
    return indexes[:: math.ceil(len(indexes) / SAMPLE)]
