"""Finding what a rule relates to, among everything that the team has seen."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from heapq import nlargest
from typing import NamedTuple

from gitlearn.adapters.git import log, objects
from gitlearn.core.events import digest
from gitlearn.core.layout import Layout
from gitlearn.core.model import Learning
from gitlearn.core.relate.claims import claim_of
from gitlearn.core.relate.meaning import is_close
from gitlearn.core.relate.pairs import MAX_PARTNERS, Likely
from gitlearn.core.relate.relation import Relation, relate
from gitlearn.stores.index import search
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.index.vectors import INLINE_LIMIT, Vectors, text_of
from gitlearn.stores.learnings import history
from gitlearn.stores.learnings.queue import Item, Related, State
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace

SHORTLIST = 25
NEAREST = 4
# A rule, its state, and for a rejected one the reason.
Known = tuple[Learning, State, str | None]
CLOSE_IN_MEANING = Relation("similar", 0.0, False)


class Match(NamedTuple):
    learning: Learning
    state: State
    relation: Relation
    # For a rejected one, the reviewer's reason.
    reason: str | None = None

    @property
    def related(self) -> Related:
        return Related(self.learning.id, self.relation.kind, self.state, self.learning.text)


class Neighbours:
    """A snapshot's rules, shortlisted by the index, plus any others added."""

    def __init__(self, snapshot: Snapshot, overlap: float, vectors: Vectors | None = None) -> None:
        self.snapshot, self.overlap, self.vectors = snapshot, overlap, vectors
        self.others: list[Known] = []
        self.states: dict[str, State] = {}
        self.retiring: set[str] = set()
        # Rejections that another clone recorded.
        self.hearsay: set[str] = set()
        # Those of which only a digest of the text is known, by that digest.
        self._digests: dict[str, Known] = {}
        self._likely = Likely(overlap)

    def add(self, learning: Learning, state: State, reason: str | None = None) -> None:
        self._likely.add(claim_of(learning.text))
        self.states.setdefault(learning.id, state)
        self.others.append((learning, state, reason))

    def add_queue(self, items: list[Item]) -> None:
        for item in items:
            if item.action != "remove":
                self.add(item.learning, item.state)
            elif item.mutes:
                self.retiring.add(item.id)

    def add_past(self, ws: Workspace, events: Events) -> None:
        """What was rejected or retired, and what colleagues have sent for review."""
        for event in events.of_type("rejected"):
            change = sendings.unpack(event)
            # Rejecting a removal or a promotion says nothing against the rule's words.
            if change is None or change.after is None:
                continue
            if change.before is None or change.before.text != change.after.text:
                self.add(change.after, "rejected", event.text("reason"))
                if not events.is_own(event):
                    self.hearsay.add(change.id)
                if sendings.is_digest(event):
                    self._digests[change.after.text] = self.others[-1]
        for id, (_, learning) in history.removed(ws, ws.trust.commit, self.snapshot.layout).items():
            if self.snapshot.get(id) is None:
                self.add(learning, "retired")
        for learning in _on_branches(ws, self.snapshot.layout):
            if learning.id not in self.states and self.snapshot.get(learning.id) is None:
                self.add(learning, "branch")

    def find(self, learning: Learning) -> list[Match]:
        """Everything related that some agent would see beside it, the surest and closest first."""
        matches = []
        closest: tuple[float, Match] | None = None
        for (other, state, reason), cosine in [*self._accepted(learning), *self._added(learning)]:
            together = self.snapshot.layout.seen_together(learning.file, other.file)
            if other.id == learning.id or learning.is_distinct_from(other) or not together:
                continue
            if relation := relate(learning.text, other.text, self.overlap):
                if relation.sure or not learning.was_imported_with(other):
                    matches.append(Match(other, state, relation, reason))
            elif cosine > (closest[0] if closest else 0) and is_close(
                learning.text, other.text, cosine
            ):
                # In a large store many rules are somewhat close, so only the closest is named.
                closest = cosine, Match(other, state, CLOSE_IN_MEANING, reason)
        if closest:
            matches.append(closest[1])
        return sorted(matches, key=lambda m: (not m.relation.sure, -m.relation.overlap))

    def _accepted(self, learning: Learning) -> Iterator[tuple[Known, float]]:
        """The index's shortlist, each with its cosine if there is one."""
        mask = self.snapshot.everything
        numbers = search.shortlist(self.snapshot.db, learning.text, mask, SHORTLIST)
        cosines = self.vectors.cosines("learnings", text_of(learning), mask) if self.vectors else {}
        numbers = list(dict.fromkeys(numbers + nlargest(NEAREST, cosines, cosines.__getitem__)))
        for number, other in zip(numbers, self.snapshot.load(numbers), strict=True):
            state: State = "retired" if other.id in self.retiring else "accepted"
            yield (other, state, None), cosines.get(number, 0)

    def _added(self, learning: Learning) -> Iterator[tuple[Known, float]]:
        if self._digests and (known := self._digests.get(sendings.digest_of(learning.text))):
            rejected, state, reason = known
            yield (replace(rejected, title=learning.title, body=learning.body), state, reason), 0
        # One more than are wanted, since it may be among them itself.
        likely = self._likely.candidates(claim_of(learning.text), 2 * MAX_PARTNERS + 1)
        cosines: dict[int, float] = {}
        if self.vectors and self.others:
            # These have no stored vectors, so only the first few are embedded: the queue is first.
            texts = [text_of(other) for other, _, _ in self.others[:INLINE_LIMIT]]
            cosines = dict(enumerate(self.vectors.compare(text_of(learning), texts)))
        nearest = nlargest(NEAREST, cosines, cosines.__getitem__)
        for place in dict.fromkeys([*likely, *nearest]):
            yield self.others[place], cosines.get(place, 0)


def _on_branches(ws: Workspace, layout: Layout) -> list[Learning]:
    """The rules in the files that fetched `gitlearn/*` branches add or change."""
    base, prefix = ws.default_commit or ws.trust.commit, f"refs/remotes/{ws.remote}/gitlearn/"
    tips = sorted(ref.commit for name, ref in ws.refs.items() if name.startswith(prefix))
    if not (base and tips):
        return []

    def read() -> list[object]:
        # Imported here, because the answer is nearly always remembered.
        from gitlearn.core.decoding import MAX_FILE_BYTES
        from gitlearn.core.fileformat.grammar import parse_bytes

        written = log.written_on(ws.git, tips, base)
        paths = {blob: path for path, blob in written if layout.location_of(path)}
        files = objects.read_objects(ws.git, objects.at_most(ws.git, [*paths], MAX_FILE_BYTES))
        parsed = (parse_bytes(data, paths[blob]) for blob, data in files.items())
        return [vars(learning) for file in parsed for learning in file.learnings]

    return [Learning(**fields) for fields in ws.db.memo("branches", digest(base, *tips), read)]
