"""What `pr` has sent. It is in the ledger, so that a clone other than the sender can settle it."""

from __future__ import annotations

from typing import NamedTuple

from gitlearn.core.events import Event, PackedChange, PullResult, digest, rejected, settled
from gitlearn.core.model import Change, Learning
from gitlearn.stores.ledger.reader import Events


class Sending(NamedTuple):
    event: Event
    # None while its pull request is open.
    result: str | None

    @property
    def key(self) -> tuple[str | None, str]:
        return self.event.text("proposal"), self.event.subject or ""

    @property
    def branch(self) -> str:
        return self.event.text("branch") or ""

    @property
    def commit(self) -> str:
        """The branch's tip once it was pushed."""
        commit = self.event.text("commit") or ""
        # Anyone may write the ledger, and git must not be handed an option in place of a commit.
        return commit if commit.isalnum() else "0"

    @property
    def base(self) -> str | None:
        """The default branch's tip at that time."""
        base = self.event.text("base")
        return base if base and base.isalnum() else None

    @property
    def fork(self) -> str | None:
        """The path of the repository that holds the branch, if it is not the rules' own."""
        fork = self.event.text("fork")
        return fork if fork and "/" in fork else None

    @property
    def after_pull(self) -> int:
        """The number of the last pull request from its branch that had ended before it was sent."""
        return self.event.number("after_pull")

    def settled(self, verdict: PullResult) -> Event:
        return settled(self.event, verdict)


def load(events: Events) -> list[Sending]:
    results = {event.text("sent"): event.text("result") for event in events.of_type("settled")}
    return [Sending(event, results.get(event.id)) for event in events.of_type("sent")]


def pack(change: Change) -> PackedChange:
    """A change as event data: entries in the grammar, which every version can read."""
    # Imported here and below, because a prompt reads the ledger and needs none of these.
    from gitlearn.core.fileformat.editing import render
    from gitlearn.core.guards.checks import redact_secrets

    def entry(side: Learning | None) -> str | None:
        return redact_secrets(render(side)) if side else None

    return PackedChange(
        file=change.learning.file, before=entry(change.before), after=entry(change.after)
    )


def unpack(event: Event) -> Change | None:
    from gitlearn.core.fileformat.grammar import parse

    def entry(side: str) -> Learning | None:
        return next(iter(parse(event.text(side) or "", event.text("file") or "").learnings), None)

    before, after = entry("before"), entry("after")
    return Change(before, after) if before or after else None


def digest_of(text: str) -> str:
    """A digest of the stems and of what is denied, which word order and tense do not change."""
    # Imported here, because the stemmer would slow every prompt.
    from gitlearn.core.relate.claims import claim_of

    claim = claim_of(text)
    terms = " ".join(sorted(claim.terms))
    return digest(terms or claim.key, " ".join(sorted(claim.stances.denied)))


def is_digest(rejection: Event) -> bool:
    """Whether it came from another clone with `digest_of` its text in place of the text."""
    return rejection.data.get("withheld") is True


def rejections(events: Events) -> list[Change]:
    return list(filter(None, map(unpack, events.of_type("rejected"))))


def rejection(change: Change, reason: str | None, by: str | None, once: str | None = None) -> Event:
    run = change.learning.run
    return rejected(
        change.id, pack(change), action=change.action, reason=reason, by=by, run=run, once=once
    )
