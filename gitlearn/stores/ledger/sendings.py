"""What `pr` has sent. It is in the ledger, so that a clone other than the sender can settle it."""

from __future__ import annotations

from typing import Any, NamedTuple

from gitlearn.core.events import Event, new_event
from gitlearn.core.model import Change, Learning
from gitlearn.stores.ledger.reader import Events


class Sending(NamedTuple):
    event: Event
    # "accepted", "rejected", "returned", or None while its pull request is open.
    result: str | None

    @property
    def key(self) -> tuple[str | None, str]:
        return self.event.text("proposal"), self.event.subject or ""

    @property
    def branch(self) -> str:
        return self.event.text("branch") or ""

    @property
    def commit(self) -> str:
        """The branch's tip once it was pushed. Anyone may write the ledger, and git reads this."""
        commit = self.event.text("commit") or ""
        return commit if commit.isalnum() else "0"

    @property
    def after_pull(self) -> int:
        """The number of the last pull request from its branch that had ended before it was sent."""
        number = self.event.data.get("after_pull")
        return number if isinstance(number, int) else 0

    def settled(self, result: str) -> Event:
        data = {"sent": self.event.id, "result": result}
        return new_event("settled", self.event.subject, data, once=self.event.id + result)


def load(events: Events) -> list[Sending]:
    results = {event.text("sent"): event.text("result") for event in events.of_type("settled")}
    return [Sending(event, results.get(event.id)) for event in events.of_type("sent")]


def pack(change: Change) -> dict[str, Any]:
    """A change as event data: entries in the grammar, which every version can read."""
    from gitlearn.core.fileformat.editing import render
    from gitlearn.core.guards.checks import redact_secrets

    before, after = (
        side and redact_secrets(render(side)) for side in (change.before, change.after)
    )
    return {"file": change.learning.file, "before": before, "after": after}


def unpack(event: Event) -> Change | None:
    from gitlearn.core.fileformat.grammar import parse

    def entry(side: str) -> Learning | None:
        return next(iter(parse(event.text(side) or "", event.text("file") or "").learnings), None)

    before, after = entry("before"), entry("after")
    return Change(before, after) if before or after else None


def rejection(change: Change, reason: str | None, by: str | None, once: str | None = None) -> Event:
    data = {**pack(change), "action": change.action, "reason": reason, "by": by}
    return new_event("rejected", change.id, data, run=change.learning.run, once=once)
