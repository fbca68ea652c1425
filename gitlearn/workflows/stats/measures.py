"""The measures of delivery, and of how decisions become rules, each against its target."""

from __future__ import annotations

from dataclasses import dataclass, replace

from gitlearn.core.events import Event
from gitlearn.stores.learnings import removals
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.usage import Usage
from gitlearn.stores.workspace import Workspace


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


def _share(name: str, flags: list[bool], target: float) -> Measure:
    goal = f"over {target:.0%}" if target < 1 else "100%"
    if not flags:
        return Measure(name, None, target, None, "no data", goal)
    value = sum(flags) / len(flags)
    # Rounded down, so that one loss in a thousand does not read as 100%.
    figure = f"{100 * sum(flags) // len(flags)}%"
    detail = f"{sum(flags):,} of {len(flags):,}"
    met = value > target or value == 1
    return Measure(name, round(value, 4), target, met, f"{figure} ({detail})", goal, figure, detail)


def measures(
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
