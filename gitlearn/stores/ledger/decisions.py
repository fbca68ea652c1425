"""Decisions, put together from their events."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from dataclasses import dataclass

from gitlearn.core.events import Event, Judge, Result
from gitlearn.core.layout import AGENT_SUFFIXES, SUFFIX, agent_name
from gitlearn.stores.index.snapshot import mask_of
from gitlearn.stores.ledger.reader import Events, up_to

PREFIX = "d_"
DEFAULT_CONFIDENCE = 0.8
SUCCESS_BONUS = 0.05
RESULTS: tuple[Result, ...] = ("success", "failure")
JUDGES: tuple[Judge, ...] = ("run", "stood", "revert")
# A person's word or a revert outweighs a commit that merely stood, which outweighs an exit code.
_WEIGHTS = {"run": 0, "stood": 1}
_FULL_WEIGHT = 2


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
    outcome: Result | None
    outcome_reason: str | None
    references: int
    archived: bool
    # None when somebody stated the outcome.
    outcome_by: Judge | None = None

    def is_by(self, agent: str | None) -> bool:
        """Whether that agent logged it, be it named by its name or its file. None is any agent."""
        if agent is None:
            return True
        return self.agent is not None and _is_same_agent(self.agent, agent)


def _is_same_agent(one: str, other: str) -> bool:
    """A decision stores its agent as it was typed, so a path may start from any folder."""
    one, other = _plain_path(one), _plain_path(other)
    if _is_agent_file(one) and _is_agent_file(other):
        # Two folders may each have an agent of one name.
        return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")
    return _name_of(one) == _name_of(other)


def _is_agent_file(agent: str) -> bool:
    return agent.endswith(AGENT_SUFFIXES) and not agent.endswith(SUFFIX)


def _plain_path(agent: str) -> str:
    parts = posixpath.normpath(agent.replace("\\", "/")).split("/")
    return "/".join(part for part in parts if part not in ("", ".."))


def _name_of(agent: str) -> str:
    if agent.endswith((SUFFIX, *AGENT_SUFFIXES)):
        return agent_name(agent)
    return agent


def load(
    events: Events,
    ids: Iterable[str] | None = None,
    until: str | None = None,
    *,
    own_words: bool = False,
) -> dict[str, Decision]:
    """Some decisions or all, oldest first, as they stood at a time.

    With `own_words`, nothing is quoted that another clone wrote.
    """
    wanted = None if ids is None else list(ids)
    decided = up_to(events.decided(wanted), until)
    if own_words:
        decided = [event for event in decided if events.is_own(event)]
    subjects = None
    if wanted is not None:
        # A decision with no outcome of its own has that of its run.
        subjects = [*wanted, *{event.run for event in decided if event.run}]
    outcomes = latest_outcomes(up_to(events.of_type("outcome", subjects), until))
    archived = {event.subject for event in events.of_type("archived", wanted)}
    references = events.references(wanted, until)
    decisions: dict[str, Decision] = {}
    for event in decided:
        id = event.subject or ""
        outcome = outcomes.get(id) or outcomes.get(event.run or "")
        if outcome and own_words and not events.is_own(outcome):
            outcome = outcome._replace(data={**outcome.data, "reason": None})
        decisions[id] = _decision(event, outcome, references[id], id in archived)
    return decisions


def latest_outcomes(events: Iterable[Event]) -> dict[str, Event]:
    """The outcome that counts for each subject: the most certain, and of those the newest."""
    valid = [event for event in events if event.text("result") in RESULTS]
    ordered = sorted(valid, key=lambda event: _WEIGHTS.get(event.text("by") or "", _FULL_WEIGHT))
    return {event.subject or "": event for event in ordered}


def _decision(event: Event, outcome: Event | None, references: int, archived: bool) -> Decision:
    result: Result | None = None
    judge: Judge | None = None
    reason = None
    if outcome:
        result = "success" if outcome.text("result") == "success" else "failure"
        judge = judge_named(outcome.text("by"))
        reason = outcome.text("reason")
    confidence = _stated_confidence(event)
    if result == "success":
        confidence += SUCCESS_BONUS
    return Decision(
        id=event.subject or "",
        text=event.text("text") or "",
        why=event.text("why"),
        confidence=min(1.0, round(confidence, 6)),
        paths=_paths(event),
        commit=event.text("commit"),
        architectural=event.data.get("architectural") is True,
        run=event.run,
        agent=event.text("agent"),
        at=event.at,
        outcome=result,
        outcome_reason=reason,
        outcome_by=judge,
        references=references,
        # Agents are always warned of a failure, even if it was archived before it failed.
        archived=archived and result != "failure",
    )


def judge_named(name: str | None) -> Judge | None:
    return next((judge for judge in JUDGES if judge == name), None)


def _stated_confidence(event: Event) -> float:
    stated = event.data.get("confidence")
    if isinstance(stated, int | float) and 0 <= stated <= 1:
        return stated
    return DEFAULT_CONFIDENCE


def _paths(event: Event) -> list[str]:
    paths = event.data.get("paths")
    if not isinstance(paths, list):
        return []
    return [path for path in paths if isinstance(path, str)]


def all_ids(events: Events) -> list[str]:
    return [id for (id,) in events.db.rows("SELECT id FROM decisions WHERE id IS NOT NULL")]


def mask(events: Events, clone: str | None = None, *, current: bool = False) -> bytearray:
    """Every decision, or one clone's. `current` leaves out those that are archived."""
    failed = (
        "SELECT 1 FROM events WHERE type = 'outcome' AND subject = decisions.id "
        "AND json_extract(data, '$.result') = 'failure'"
    )
    archived = "SELECT 1 FROM events WHERE type = 'archived' AND subject = decisions.id"
    query = (
        "SELECT n FROM decisions WHERE id IS NOT NULL AND clone IS coalesce(?, clone) "
        f"AND (NOT ? OR NOT EXISTS ({archived}) OR EXISTS ({failed}))"
    )

    def compute() -> str:
        return mask_of(number for (number,) in events.db.rows(query, clone, current)).hex()

    newest = events.db.value("SELECT max(n) || (SELECT max(n) FROM decisions) FROM events")
    if not events.has_decisions():
        return bytearray()
    return bytearray.fromhex(events.db.memo(f"decisions:{clone}:{current}", str(newest), compute))


def by_number(events: Events, numbers: list[int], *, own_words: bool = False) -> list[Decision]:
    ids = [events.db.value("SELECT id FROM decisions WHERE n = ?", number) for number in numbers]
    found = load(events, ids, own_words=own_words)
    return [found[id] for id in ids if id in found]
