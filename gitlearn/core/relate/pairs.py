"""Finding the related texts among many without comparing all of them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from gitlearn.core.relate.claims import Claim, claim_of
from gitlearn.core.relate.relation import Relation, least_overlap, relate

MAX_PARTNERS = 5
# A search counts a text's rarest terms until it has met so many holders of them. So it is exact
# among a few dozen texts, and costs no more among any number.
_HOLDERS_PER_CANDIDATE = 60
# Among more texts than this, each is paired only with its closest two.
_HUGE = 20_000


def related_pairs(
    texts: Sequence[str],
    duplicate_overlap: float = 0.6,
    known: Mapping[tuple[str, str], Relation] | None = None,
) -> Iterator[tuple[int, int, Relation]]:
    """The pairs `(i, j, relation)`, with `i < j`, that `relate` relates, in no set order.

    Each text is paired with at most `MAX_PARTNERS` of the texts that are no longer than it, those
    that share the most first, so a store of near copies gives few pairs yet stays connected.
    `known` holds relations that need not be worked out again.
    """
    known = known or {}
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    seen, most = Likely(duplicate_overlap), MAX_PARTNERS if len(texts) <= _HUGE else 2
    for index in order:
        partners, claim = 0, claim_of(texts[index])
        for position in seen.candidates(claim, 2 * most):
            i, j = sorted((index, order[position]))
            pair = texts[i], texts[j]
            if relation := known.get(pair) or relate(*pair, duplicate_overlap):
                yield i, j, relation
                partners += 1
                if partners == most:
                    break
        seen.add(claim)


class Likely:
    """An index of claims, for finding those that may relate to a new one. Each has a position."""

    def __init__(self, duplicate_overlap: float) -> None:
        self._duplicate_overlap = duplicate_overlap
        # Tuples and hashes, since whole claims take ten times the memory.
        self._subjects: list[tuple[str, ...]] = []
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._copies: dict[int, list[int]] = defaultdict(list)
        self._openings: dict[int, list[int]] = defaultdict(list)

    def add(self, claim: Claim) -> None:
        position = len(self._subjects)
        self._subjects.append(tuple(claim.subject))
        self._copies[hash(claim.key)].append(position)
        if claim.opening:
            self._openings[hash((claim.opening, claim.opens_with_denial))].append(position)
        for term in claim.subject:
            self._holders[term].append(position)

    def candidates(self, claim: Claim, most: int) -> list[int]:
        """Its copies, the `most` that share most with it, and those that open with its opposite."""
        copies = self._copies.get(hash(claim.key), [])
        denials = self._openings.get(hash((claim.opening, not claim.opens_with_denial)), [])
        closest = self._closest(claim.subject, most)
        return list(dict.fromkeys(chain(copies[:most], closest, denials[:most])))

    def _closest(self, terms: frozenset[str], most: int) -> list[int]:
        # The terms are sorted first, so that every run breaks ties alike.
        lists = sorted(filter(None, map(self._holders.get, sorted(terms))), key=len)
        counts: Counter[int] = Counter()
        room = most * _HOLDERS_PER_CANDIDATE
        for holders in lists:
            if counts and len(holders) > room:
                break
            counts.update(holders[:room])
            room -= len(holders)
        floor, found = least_overlap(len(terms), self._duplicate_overlap), []
        for position in sorted(counts, key=counts.__getitem__, reverse=True)[: 2 * most]:
            shared = len(terms.intersection(self._subjects[position]))
            if shared / (len(terms) + len(self._subjects[position]) - shared) >= floor:
                found.append((-shared, position))
        return [position for _, position in sorted(found)[:most]]
