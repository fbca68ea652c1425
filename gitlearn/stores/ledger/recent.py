"""What happened lately, counted from the ledger."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from gitlearn.core.events import Event
from gitlearn.stores.ledger.reader import Events

_ABOUT_RULES = (
    "'stopped', 'complied', 'overridden', 'corrected', 'paused', 'found', 'fixed', 'disputed'"
)


@dataclass
class Tally:
    """How one rule fared. The sets hold sessions."""

    stopped: set[str] = field(default_factory=set)
    # The agent made the same call again, went ahead, or said that the judge was wrong.
    retried: set[str] = field(default_factory=set)
    overridden: set[str] = field(default_factory=set)
    disputed: set[str] = field(default_factory=set)
    # What the agent was sent back for at a stop, and has not been seen to fix, by session.
    unfixed: dict[str, int] = field(default_factory=lambda: defaultdict(int))
    # How many of the judge's findings were found, fixed and disputed, in sessions or by `check`.
    judged: Counter[str] = field(default_factory=Counter)
    corrected: int = 0
    paused: int = 0
    last_stopped: str = ""

    @property
    def complied(self) -> set[str]:
        unfixed = {session for session, findings in self.unfixed.items() if findings > 0}
        return self.stopped - self.retried - self.overridden - self.disputed - unfixed


def about_rules(events: Events, since: str) -> dict[str, list[Event]]:
    """The events since a time that say how each rule fared, by its id."""
    found = defaultdict(list)
    for event in events.select(f"type IN ({_ABOUT_RULES}) AND at >= ?", since):
        found[event.subject or ""].append(event)
    return found


def tally(events: list[Event], since: str) -> Tally:
    counts = Tally()
    for event in events:
        if event.at < since:
            continue
        if event.type in ("found", "fixed", "disputed"):
            counts.judged[event.type] += 1
        if event.type == "corrected":
            counts.corrected += 1
        elif event.type == "paused":
            counts.paused += 1
        elif event.run:
            _count_in_session(counts, event, event.run)
    return counts


def _count_in_session(counts: Tally, event: Event, session: str) -> None:
    if event.type in ("stopped", "found"):
        counts.stopped.add(session)
        counts.last_stopped = event.at
    if event.data.get("retry") is True:
        counts.retried.add(session)
    if event.type == "overridden":
        counts.overridden.add(session)
    elif event.type == "disputed":
        counts.disputed.add(session)
    elif event.type == "found" or event.data.get("at_stop") is True:
        counts.unfixed[session] += 1
    elif event.type in ("fixed", "complied"):
        counts.unfixed[session] -= 1


def sessions_and_tokens(events: Events, since: str) -> tuple[int, int]:
    """How many sessions there were, and the tokens that they were given in all."""
    query = (
        "SELECT count(DISTINCT run), total(CASE WHEN type = 'applied' "
        "AND typeof(json_extract(data, '$.tokens')) = 'integer' "
        "THEN json_extract(data, '$.tokens') END) FROM events "
        "WHERE at >= ? AND run IS NOT NULL AND type IN ('applied', 'stopped', 'found')"
    )
    sessions, tokens = events.db.rows(query, since)[0]
    return sessions, int(tokens)


def given(events: Events, since: str) -> set[str]:
    """The ids of the rules that some agent was given."""
    query = (
        "SELECT DISTINCT ids.value FROM events, json_each(events.data, '$.ids') AS ids "
        "WHERE events.type = 'applied' AND events.at >= ?"
    )
    return {id for (id,) in events.db.rows(query, since)}
