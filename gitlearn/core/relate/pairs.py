"""Finding the related pairs among many texts without comparing all of them.

Each term has an integer with one bit per text that holds it. Adding up a text's integers, bit
plane by bit plane, counts the terms that it shares with every other text at once.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice

from gitlearn.core.relate.claims import Claim, claim_of
from gitlearn.core.relate.relation import Relation, least_overlap, relate

MAX_PARTNERS = 5
_MAX_COMPARISONS = 2 * MAX_PARTNERS


def related_pairs(
    texts: Sequence[str],
    duplicate_overlap: float = 0.6,
    known: Mapping[tuple[str, str], Relation] | None = None,
) -> Iterator[tuple[int, int, Relation]]:
    """The pairs `(i, j, relation)`, with `i < j`, that `relate` relates, in no set order.

    Each text is paired with at most `MAX_PARTNERS` of the texts that have no more terms than it,
    those that share the most first, so a store of near copies gives few pairs yet stays connected.
    `known` holds relations that need not be worked out again.
    """
    known = known or {}
    claims = [claim_of(text) for text in texts]
    order = sorted(range(len(texts)), key=lambda index: len(claims[index].subject))
    seen = _Index(duplicate_overlap)
    for index in order:
        partners = 0
        for rank in seen.candidates(claims[index]):
            i, j = sorted((index, order[rank]))
            pair = texts[i], texts[j]
            if relation := known.get(pair) or relate(*pair, duplicate_overlap):
                yield i, j, relation
                partners += 1
                if partners == MAX_PARTNERS:
                    break
        seen.add(claims[index])


class _Index:
    """The claims seen so far, which are added smallest first and known by that rank."""

    def __init__(self, duplicate_overlap: float) -> None:
        self.duplicate_overlap = duplicate_overlap
        self.sizes: list[int] = []
        self.holders: dict[str, int] = {}
        self.copies: dict[str, list[int]] = {}
        self.openings: dict[tuple[str, bool], list[int]] = {}

    def add(self, claim: Claim) -> None:
        rank = len(self.sizes)
        self.sizes.append(len(claim.subject))
        self.copies.setdefault(claim.key, []).append(rank)
        if claim.opening:
            self.openings.setdefault((claim.opening, claim.opens_with_denial), []).append(rank)
        bit = 1 << rank
        for term in claim.subject:
            self.holders[term] = self.holders.get(term, 0) | bit

    def candidates(self, claim: Claim) -> Iterable[int]:
        """The ranks of those that may be related to a claim, likeliest first."""
        copies = self.copies.get(claim.key, [])
        denials = self.openings.get((claim.opening, not claim.opens_with_denial), [])
        closest = islice(self._closest(claim.subject), _MAX_COMPARISONS)
        return dict.fromkeys(chain(copies[:MAX_PARTNERS], closest, denials[:MAX_PARTNERS]))

    def _closest(self, terms: frozenset[str]) -> Iterator[int]:
        size = len(terms)
        floor = least_overlap(size, self.duplicate_overlap)
        planes = _count(filter(None, map(self.holders.get, terms)), size)
        rest = (1 << len(self.sizes)) - 1
        while rest:
            shared, found = _highest(planes, rest)
            if not shared or shared / size < floor:
                return
            rest ^= found
            # The overlap falls as the other text grows, so those that reach the floor come first.
            while found:
                lowest = found & -found
                rank = lowest.bit_length() - 1
                if shared / (size + self.sizes[rank] - shared) < floor:
                    break
                yield rank
                found ^= lowest


def _count(bitsets: Iterable[int], most: int) -> list[int]:
    """How many of the bitsets hold each bit, as binary digits: the ones, the twos, and so on."""
    planes = [0] * most.bit_length()
    for carry in bitsets:
        digit = 0
        while carry:
            plane = planes[digit]
            planes[digit] = plane ^ carry
            carry &= plane
            digit += 1
    return planes


def _highest(planes: list[int], among: int) -> tuple[int, int]:
    """The highest count among some bits, and the bits that have it."""
    count = 0
    for plane in reversed(planes):
        count *= 2
        if higher := among & plane:
            among = higher
            count += 1
    return count, among
