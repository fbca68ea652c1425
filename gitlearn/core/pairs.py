"""Finding the related pairs among many texts without comparing all of them.

Each term has an integer with one bit per text that holds it. Adding up a text's integers, bit
plane by bit plane, counts the terms that it shares with every other text at once.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from gitlearn.core.claims import claim_of
from gitlearn.core.relation import RELATED_OVERLAP, Relation, relate

MAX_PARTNERS = 5


def related_pairs(
    texts: Sequence[str], duplicate_overlap: float = 0.6
) -> Iterator[tuple[int, int, Relation]]:
    """The pairs `(i, j, relation)`, with `i < j`, that `relate` relates."""
    terms = [claim_of(text).terms for text in texts]
    order = sorted(range(len(texts)), key=lambda index: len(terms[index]))
    sizes = [len(terms[index]) for index in order]
    floor = min(RELATED_OVERLAP, duplicate_overlap)
    holders: dict[str, int] = {}
    for rank, index in enumerate(order):
        planes = _count((holders.get(term, 0) for term in terms[index]), sizes[rank])
        for other in islice(_closest(planes, sizes, rank, floor), MAX_PARTNERS):
            i, j = sorted((index, order[other]))
            if relation := relate(texts[i], texts[j], duplicate_overlap):
                yield i, j, relation
        bit = 1 << rank
        for term in terms[index]:
            holders[term] = holders.get(term, 0) | bit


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


def _closest(planes: list[int], sizes: list[int], rank: int, floor: float) -> Iterator[int]:
    size = sizes[rank]
    for shared in range(size, 0, -1):
        largest = 2 * shared / floor - size + 1e-9
        if largest < shared:
            return
        found = (1 << bisect_right(sizes, largest, hi=rank)) - 1
        for digit, plane in enumerate(planes):
            found &= plane if shared >> digit & 1 else ~plane
        while found:
            lowest = found & -found
            yield lowest.bit_length() - 1
            found ^= lowest
