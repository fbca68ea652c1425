"""The changes that one `maintain` means to propose, and what has been proposed before."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from gitlearn.core.events import Event, digest, examined
from gitlearn.core.model import Change, Learning
from gitlearn.core.prompt import rule_tokens
from gitlearn.stores.learnings import queue
from gitlearn.stores.learnings.neighbours import Neighbours
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace


class Plan:
    def __init__(self, ws: Workspace, events: Events, until: str | None, at: str) -> None:
        self.ws, self.events, self.config = ws, events, ws.config
        # Events up to `until` (all, for None) are evidence, and new ones are dated `at`.
        self.until, self.at = until, at
        self.snapshot = ws.trusted()
        self.accepted = {entry.id: entry for entry in self.snapshot.learnings if entry.active}
        self.changes: list[Change] = []
        self.evidence: dict[str, str] = {}
        self.new_events: list[Event] = []

        # Another clone, such as last week's CI job, may have sent what has no proposal here.
        sent = [sendings.unpack(s.event) for s in sendings.load(events) if s.result is None]
        self.waiting = {change.id: change for change in sent if change}
        for item in queue.waiting(ws, events):
            self.waiting[item.change.id] = item.change
        self.known = Neighbours(self.snapshot, self.config.duplicate_overlap)
        self.known.add_queue([queue.Item.of(change, "pending") for change in self.waiting.values()])
        self.known.add_past(ws, events)
        self.rejections: dict[str, list[tuple[str, Change]]] = defaultdict(list)
        for event in events.of_type("rejected"):
            if change := sendings.unpack(event):
                self.rejections[change.id].append((event.at, change))

    def is_free(self, learning: Learning) -> bool:
        """A rule gets one change at a time, and a shared one is changed only at its source."""
        return learning.id not in self.waiting and not learning.shared_from

    @cached_property
    def _examined(self) -> set[str | None]:
        return {event.subject for event in self.events.of_type("examined")}

    def was_examined(self, question: str, text: str) -> bool:
        """It is in the ledger, so that no clone asks a model the same again."""
        return digest(question, text) in self._examined

    def mark_examined(self, question: str, text: str) -> None:
        self._examined.add(digest(question, text))
        self.new_events.append(examined(question, text, at=self.at))

    def rejected_at(self, change: Change) -> str | None:
        """When a reviewer last turned down the same change."""

        def gist(change: Change) -> object:
            after = change.after
            return after and (
                after.tier,
                after.body,
                after.paths,
                after.enforce,
                after.commands,
                after.adds,
                after.needs,
                after.branches,
                after.tools,
            )

        return max(
            (at for at, old in self.rejections[change.id] if gist(old) == gist(change)),
            default=None,
        )

    def add(self, change: Change, evidence: str) -> None:
        self.changes.append(change)
        self.evidence[change.id] = evidence
        self.waiting[change.id] = change
        if change.before is None and change.after:
            self.known.add(change.after, "pending")

    def core_beside(self, learning: Learning) -> list[Learning]:
        """The core that it would join, if all that is waiting were accepted."""
        future = self.accepted | {id: change.after for id, change in self.waiting.items()}
        together = self.snapshot.layout.seen_together
        return [
            e for e in future.values() if e and e.tier == "core" and together(e.file, learning.file)
        ]

    def has_room_for(self, learning: Learning) -> bool:
        return self.fits_core(learning, self.core_beside(learning))

    def fits_core(self, learning: Learning, core: list[Learning]) -> bool:
        tokens = sum(map(rule_tokens, [learning, *core]))
        return len(core) < self.config.core_rules and tokens <= self.config.core_tokens


def with_tier(learning: Learning, tier: str) -> Change:
    return Change(learning, replace(learning, tier=tier))
