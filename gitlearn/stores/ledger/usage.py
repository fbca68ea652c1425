"""How rules are used and how they fare, counted from the ledger."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from gitlearn.core.events import Event, EventType, digest
from gitlearn.core.model import Learning
from gitlearn.stores.ledger import decisions
from gitlearn.stores.ledger.reader import Events, up_to

ENOUGH_DISPUTES = 3


@dataclass(frozen=True)
class Usage:
    applied: int = 0
    cited: int = 0
    repeats: int = 0
    successes: int = 0
    failures: int = 0
    # How often it refused an agent's action.
    stopped: int = 0
    # How often a session went ahead after the refusal.
    overridden: int = 0
    # How often a person had to say it again.
    corrected: int = 0
    # The judge's findings, and what agents did about those that were put to them.
    found: int = 0
    fixed: int = 0
    disputed: int = 0


def usage(events: Events, learnings: list[Learning]) -> dict[str, Usage]:
    applied = events.times_applied()
    cited = events.runs_with(("cited",))
    repeats = events.runs_with(("repeated",))
    outcomes = outcomes_of_rules(events)
    stopped, overridden = events.times("stopped"), events.times("overridden")
    corrected = events.times("corrected")
    found, fixed, disputed = events.times("found"), events.times("fixed"), events.times("disputed")
    return {
        learning.id: Usage(
            applied=learning.applied + applied.get(learning.id, 0),
            cited=cited[learning.id],
            repeats=repeats[learning.id],
            successes=outcomes[learning.id]["success"],
            failures=outcomes[learning.id]["failure"],
            stopped=stopped[learning.id],
            overridden=overridden[learning.id],
            corrected=corrected[learning.id],
            found=found[learning.id],
            fixed=fixed[learning.id],
            disputed=disputed[learning.id],
        )
        for learning in learnings
    }


class Disputes:
    """What agents did about the judge's findings. A reworded rule starts afresh."""

    def __init__(self, events: Events, until: str | None = None) -> None:
        self._fixed = _by_wording(up_to(events.of_type("fixed"), until))
        self._disputed = _by_wording(up_to(events.of_type("disputed"), until))

    def if_mostly_disputed(self, id: str, text: str) -> str | None:
        """The counts in words, if agents dispute most findings of a rule as it is worded now."""
        key = (id, digest(text, digits=8))
        fixed, disputed = self._fixed[key], self._disputed[key]
        if disputed < ENOUGH_DISPUTES or disputed <= fixed:
            return None
        return f"agents disputed {disputed} of the judge's {disputed + fixed} findings"


def _by_wording(events: Iterable[Event]) -> Counter[tuple[str | None, str | None]]:
    return Counter((event.subject, event.text("wording")) for event in events)


def records(events: Events) -> dict[str, int]:
    """The score of each rule that has one: references and successes, less twice its failures."""
    scores = events.references() + events.runs_with(("corrected",))
    for id, results in outcomes_of_rules(events).items():
        scores[id] += results["success"] - 2 * results["failure"]
    return {id: n for id, n in scores.items() if n and id and not id.startswith(decisions.PREFIX)}


def outcomes_of_rules(
    events: Events, since: dict[str, str] | None = None, until: str | None = None
) -> dict[str, Counter[str]]:
    """Each rule's successes and failures: its own, and those of the runs that cited it.

    A run that only had the rule in its prompt does not count. `since` gives, for some ids,
    the time from which to count.
    """
    recorded = up_to(events.of_type("outcome"), until)
    of_runs = decisions.latest_outcomes(event for event in recorded if event.text("of") == "run")
    # One outcome for each rule and run. The rule's own replaces that of the run.
    counted: dict[tuple[str, str], Event] = {}
    for citation in events.citations():
        if citation.run and citation.run in of_runs:
            counted[citation.subject or "", citation.run] = of_runs[citation.run]
    for event in recorded:
        if event.text("of") != "run":
            counted[event.subject or "", event.run or event.id] = event

    since = since or {}
    tally: dict[str, Counter[str]] = defaultdict(Counter)
    for (id, _), event in counted.items():
        if event.at > since.get(id, ""):
            tally[id][event.text("result") or ""] += 1
    return tally


def by_week(events: Events, types: tuple[EventType, ...], weeks: int) -> dict[str, dict[str, int]]:
    """The number of events of each type, by Monday, in the weeks that end with the newest event."""
    query = (
        "SELECT date(substr(at, 1, 10), 'weekday 0', '-6 days'), type, count(*) "
        "FROM events GROUP BY 1, 2"
    )
    counts: dict[date, Counter[str]] = defaultdict(Counter)
    for monday, type, number in events.db.rows(query):
        # Another writer's event may have no valid date.
        if monday and "1970" < monday < "9999" and type in types:
            counts[date.fromisoformat(monday)][type] = number
    if not counts:
        return {}
    first, last = min(counts), max(counts)
    table: dict[str, dict[str, int]] = {}
    for back in reversed(range(weeks)):
        day = last - timedelta(weeks=back)
        if day >= first:
            table[str(day)] = {type: counts[day][type] for type in types}
    return table
