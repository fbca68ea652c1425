"""Grouping texts that say the same, without ever joining two that are opposed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain

from gitlearn.core.claims import Claim, claim_of
from gitlearn.core.relation import relate

# A text joins a group by resembling one of its first few wordings, so a group cannot drift far.
ANCHORS = 12
COMPARISONS = 12
WITNESSES = 24
# Looser pairs are worth showing to a reviewer, but not worth merging unasked.
LEAST_OVERLAP = 0.4


class _Group:
    def __init__(self) -> None:
        self.wordings: list[str] = []
        # One wording for each way of denying, counting or naming: what a newcomer could oppose.
        self.witnesses: dict[object, str] = {}

    def opposes(self, text: str, overlap: float) -> bool:
        others = {*self.wordings[:3], *self.witnesses.values()}
        return any(
            (found := relate(text, other, overlap)) and found.kind == "conflict" for other in others
        )

    def has_room_for(self, claim: Claim) -> bool:
        return len(self.witnesses) < WITNESSES or _position(claim) in self.witnesses

    def add(self, text: str) -> None:
        self.wordings.append(text)
        self.witnesses.setdefault(_position(claim_of(text)), text)


def _position(claim: Claim) -> object:
    return claim.stances.denied, claim.amounts, claim.choices


def group(texts: Sequence[str], overlap: float) -> list[list[int]]:
    """The places of the texts, in groups. Each group's commonest wording comes first."""
    places: dict[str, list[int]] = defaultdict(list)
    for place, text in enumerate(texts):
        places[claim_of(text).key].append(place)
    # The commonest and then the plainest wordings go first, and so become the anchors.
    order = sorted(
        places.values(), key=lambda same: (-len(same), len(texts[same[0]]), texts[same[0]])
    )
    groups: list[_Group] = []
    anchors: list[tuple[str, int, _Group]] = []
    holders: dict[str, list[int]] = defaultdict(list)
    for text in (texts[same[0]] for same in order):
        subject = claim_of(text).subject
        shared = Counter(chain.from_iterable(holders.get(term, ()) for term in subject))
        scored = [
            (n / (len(subject) + anchors[i][1] - n), i)
            for i, n in shared.most_common(4 * COMPARISONS)
        ]
        near = [
            anchors[i]
            for score, i in sorted(scored, key=lambda pair: -pair[0])
            if score >= LEAST_OVERLAP
        ]
        home = _home(text, near[:COMPARISONS], overlap)
        if home is None:
            groups.append(home := _Group())
        if len(home.wordings) < ANCHORS:
            for term in subject:
                holders[term].append(len(anchors))
            anchors.append((text, len(subject), home))
        home.add(text)
    return [
        [place for text in found.wordings for place in places[claim_of(text).key]]
        for found in groups
    ]


def _home(text: str, anchors: list[tuple[str, int, _Group]], overlap: float) -> _Group | None:
    refused = []
    for anchor, _, candidate in anchors:
        relation = None if candidate in refused else relate(text, anchor, overlap)
        if relation is None:
            continue
        if (
            relation.kind != "conflict"
            and candidate.has_room_for(claim_of(text))
            and not candidate.opposes(text, overlap)
        ):
            return candidate
        refused.append(candidate)
    return None
