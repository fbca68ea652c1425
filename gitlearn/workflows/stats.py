"""Whether the pipeline is working, in numbers."""

from __future__ import annotations

from dataclasses import dataclass, replace

from gitlearn.core.events import Event, EventType
from gitlearn.core.guards.entry import masked
from gitlearn.core.model import Learning
from gitlearn.stores.learnings import queue, removals
from gitlearn.stores.ledger import decisions
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.usage import Usage, by_week, usage
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import browse

LISTED = 10
WEEKS = 26
TRENDS: tuple[EventType, ...] = ("applied", "decided", "outcome", "cited", "stopped", "corrected")


@dataclass(frozen=True)
class Measure:
    name: str
    # None when there is no data.
    value: float | None
    target: float
    met: bool | None
    shown: str
    goal: str
    # The two parts of `shown`, for a page that sets them apart.
    figure: str = "no data"
    detail: str = ""


@dataclass(frozen=True)
class Ranked:
    id: str
    title: str
    count: int


@dataclass(frozen=True)
class Row:
    learning: Learning
    usage: Usage


@dataclass(frozen=True)
class Stats:
    pyramid: dict[str, int]
    measures: list[Measure]
    never_given: list[str]
    most_cited: list[Ranked]
    most_failing: list[Ranked]
    # For each week's Monday, the number of events of each type.
    weeks: dict[str, dict[str, int]]
    learnings: list[Row]
    most_stopped: list[Ranked]
    most_overridden: list[Ranked]
    most_corrected: list[Ranked]
    # Enforced or triggered rules that have never been given, and have never stopped anything.
    never_fired: list[str]
    # Each rule's counts, by id.
    usage: dict[str, Usage]


def stats(ws: Workspace, *, agent: str | None = None) -> Stats:
    events = Events(ws)
    learnings = [masked(rule) for rule in browse.teams(ws, agent)]
    uses = usage(events, learnings)
    known = decisions.load(events)
    core = sum(learning.tier == "core" for learning in learnings)
    pyramid = {
        "core": core,
        "patterns": len(learnings) - core,
        "pending": len(queue.waiting(ws, events)),
        "validated": sum(decision.outcome == "success" for decision in known.values()),
        "anti_patterns": sum(decision.outcome == "failure" for decision in known.values()),
        "archived": sum(decision.archived for decision in known.values()),
        "decisions": len(known),
    }

    def top(field: str) -> list[Ranked]:
        ranked = [Ranked(rule.id, rule.title, getattr(uses[rule.id], field)) for rule in learnings]
        return sorted((row for row in ranked if row.count), key=lambda row: -row.count)[:LISTED]

    return Stats(
        pyramid,
        _measures(ws, events, known, uses),
        [learning.id for learning in learnings if not uses[learning.id].applied],
        top("cited"),
        top("failures"),
        by_week(events, TRENDS, WEEKS),
        [Row(learning, uses[learning.id]) for learning in learnings],
        top("stopped"),
        top("overridden"),
        top("corrected"),
        [
            r.id
            for r in learnings
            if r.has_triggers and not (uses[r.id].applied or uses[r.id].stopped)
        ],
        uses,
    )


def _share(name: str, flags: list[bool], target: float) -> Measure:
    goal = f"over {target:.0%}" if target < 1 else "100%"
    if not flags:
        return Measure(name, None, target, None, "no data", goal)
    value = sum(flags) / len(flags)
    # Rounded down, so that one lost lesson in a thousand does not read as 100%.
    figure = f"{100 * sum(flags) // len(flags)}%"
    detail = f"{sum(flags):,} of {len(flags):,}"
    met = value > target or value == 1
    return Measure(name, round(value, 4), target, met, f"{figure} ({detail})", goal, figure, detail)


def _measures(
    ws: Workspace, events: Events, known: dict[str, Decision], uses: dict[str, Usage]
) -> list[Measure]:
    covered, tasks = events.task_coverage()
    coverage = _share("pattern coverage", [True] * covered + [False] * (tasks - covered), 0.8)
    judged = [decision.outcome is not None for decision in known.values()]
    in_play = [use for use in uses.values() if use.applied or use.cited or use.repeats]
    referenced = [decision.references > 0 for decision in known.values()]
    referenced += [bool(use.cited or use.repeats) for use in in_play]
    return [
        _tokens(*events.context_sizes(), ws.config.budget),
        # Shared words show neither that the right rule arrived nor that it did not.
        replace(coverage, met=None, goal=""),
        _share("outcome rate", judged, 0.7),
        _share("reference rate", referenced, 0.3),
        _share("archived with its lesson kept", _kept(ws, events, known), 1),
    ]


def _tokens(contexts: int, total: int, largest: int, budget: int) -> Measure:
    name, goal = "context tokens", f"up to {budget:,}"
    if not contexts:
        return Measure(name, None, budget, None, "no data", goal)
    figure = f"{largest:,}"
    detail = f"at most, {total // contexts:,} on average"
    met = largest <= budget
    return Measure(name, largest, budget, met, f"{figure} {detail}", goal, figure, detail)


def _kept(ws: Workspace, events: Events, known: dict[str, Decision]) -> list[bool]:
    gone = {id for id, decision in known.items() if decision.archived}
    archived = {e.subject or "": e for e in events.of_type("archived") if e.subject in gone}
    rules = [rule for rule in ws.trusted().learnings if rule.active]
    held = {id for rule in rules for id in (rule.id, *rule.derived_from)}
    held |= removals.graduated_ids(ws, events)
    return [_is_kept(id, archived, known, held) for id in archived]


def _is_kept(
    id: str, archived: dict[str, Event], known: dict[str, Decision], held: set[str]
) -> bool:
    """Follow `held_by` to its end: the holder may since have been archived, retired or failed."""
    seen = set()
    while id in archived and id not in held and id not in seen:
        seen.add(id)
        id = archived[id].text("held_by") or ""
    if id in held:
        return True
    return id in known and id not in archived and known[id].outcome != "failure"
