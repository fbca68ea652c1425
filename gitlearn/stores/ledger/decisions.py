"""Decisions, put together from their events."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from gitlearn.core.events import Event
from gitlearn.stores.index.snapshot import mask_of
from gitlearn.stores.ledger.reader import Events, up_to

PREFIX = "d_"
DEFAULT_CONFIDENCE = 0.8
SUCCESS_BONUS = 0.05
# How the reason for the outcome of a wrapped run begins.
EXIT_CODE = "exit code"
RESULTS = ("success", "failure")
# A person's word or a revert outweighs a commit that merely stood, which outweighs an exit code.
_WEIGHTS = {"run": 0, "stood": 1}


@dataclass(frozen=True)
class Decision:
    id: str
    text: str
    why: str | None
    confidence: float
    paths: list[str]
    commit: str | None
    architectural: bool
    run: str | None
    agent: str | None
    at: str
    outcome: str | None
    outcome_reason: str | None
    references: int
    archived: bool


def load(
    events: Events, ids: Iterable[str] | None = None, until: str | None = None
) -> dict[str, Decision]:
    """Some decisions or all, oldest first, as they stood at a time."""
    wanted = None if ids is None else list(ids)
    decided = [e for e in up_to(events.of_type("decided", wanted), until) if e.text("text")]
    subjects = None if wanted is None else [*wanted, *{e.run for e in decided if e.run}]
    outcomes = latest_outcomes(up_to(events.of_type("outcome", subjects), until))
    archived = {event.subject for event in events.of_type("archived", wanted)}
    references = events.references(wanted, until)
    decisions: dict[str, Decision] = {}
    for event in decided:
        id = event.subject or ""
        outcome = outcomes.get(id) or outcomes.get(event.run or "")
        decisions.setdefault(id, _decision(event, outcome, references[id], id in archived))
    return decisions


def latest_outcomes(events: Iterable[Event]) -> dict[str, Event]:
    valid = [event for event in events if event.text("result") in RESULTS]
    ordered = sorted(valid, key=lambda event: _WEIGHTS.get(event.text("by") or "", 2))
    return {event.subject or "": event for event in ordered}


def _decision(event: Event, outcome: Event | None, references: int, archived: bool) -> Decision:
    result = outcome.text("result") if outcome else None
    stated, paths = event.data.get("confidence"), event.data.get("paths")
    confidence = (
        stated if isinstance(stated, int | float) and 0 <= stated <= 1 else DEFAULT_CONFIDENCE
    )
    return Decision(
        id=event.subject or "",
        text=event.text("text") or "",
        why=event.text("why"),
        confidence=min(1.0, round(confidence + SUCCESS_BONUS * (result == "success"), 6)),
        paths=[path for path in paths if isinstance(path, str)] if isinstance(paths, list) else [],
        commit=event.text("commit"),
        architectural=event.data.get("architectural") is True,
        run=event.run,
        agent=event.text("agent"),
        at=event.at,
        outcome=result,
        outcome_reason=outcome.text("reason") if outcome else None,
        references=references,
        # An anti-pattern is never out of context, even if it was archived before it failed.
        archived=archived and result != "failure",
    )


def any_logged(events: Events) -> bool:
    return bool(events.db.value("SELECT 1 FROM decisions LIMIT 1"))


def all_ids(events: Events) -> list[str]:
    return [id for (id,) in events.db.rows("SELECT id FROM decisions")]


def mask(events: Events, clone: str | None = None, *, current: bool = False) -> bytearray:
    """Every decision, or one clone's. `current` leaves out those that are archived."""
    failed = (
        "SELECT 1 FROM events WHERE type = 'outcome' AND subject = decisions.id "
        "AND json_extract(data, '$.result') = 'failure'"
    )
    archived = "SELECT 1 FROM events WHERE type = 'archived' AND subject = decisions.id"
    query = (
        "SELECT n FROM decisions WHERE clone IS coalesce(?, clone) "
        f"AND (NOT ? OR NOT EXISTS ({archived}) OR EXISTS ({failed}))"
    )

    def compute() -> str:
        return mask_of(number for (number,) in events.db.rows(query, clone, current)).hex()

    newest = events.db.value("SELECT max(n) FROM events")
    if not any_logged(events):
        return bytearray()
    return bytearray.fromhex(events.db.memo(f"decisions:{clone}:{current}", str(newest), compute))


def by_number(events: Events, numbers: list[int]) -> list[Decision]:
    ids = [events.db.value("SELECT id FROM decisions WHERE n = ?", number) for number in numbers]
    found = load(events, ids)
    return [found[id] for id in ids]
