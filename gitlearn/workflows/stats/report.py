"""Everything that `stats` shows."""

from __future__ import annotations

from dataclasses import dataclass

from gitlearn.core.events import EventType
from gitlearn.core.guards.entry import masked
from gitlearn.core.model import Learning
from gitlearn.stores.learnings import instructions, links, queue
from gitlearn.stores.ledger import decisions, recent
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.usage import Usage, by_week, usage
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import browse
from gitlearn.workflows.stats import summary
from gitlearn.workflows.stats.measures import Measure, measures
from gitlearn.workflows.stats.problems import Problem, problems
from gitlearn.workflows.stats.summary import Summary, Working

LISTED = 10
WEEKS = 26
TRENDS: tuple[EventType, ...] = ("applied", "decided", "outcome", "cited", "stopped", "corrected")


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
    summary: Summary
    fix_next: list[Problem]
    working: list[Working]
    idle: list[str]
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

    month_ago, week_ago = summary.days_ago(summary.MONTH), summary.days_ago(summary.WEEK)
    lately = recent.about_rules(events, month_ago)
    week = {id: recent.tally(own, week_ago) for id, own in lately.items()}
    fix_next = problems(ws, learnings, lately, month_ago)
    to_fix = {problem.id for problem in fix_next}
    titles = {rule.id: rule.title for rule in learnings if rule.id not in to_fix}
    titles |= {id: "" for id in lately if instructions.is_place(id) and id not in to_fix}
    linked = {id for ids in links.load(ws).held.values() for id in ids}
    never_given = [rule for rule in learnings if not uses[rule.id].applied]
    return Stats(
        summary=summary.summarise(ws, events, week),
        fix_next=fix_next,
        working=summary.working(ws, titles, week),
        idle=summary.idle(events, learnings, {*lately, *to_fix}, linked),
        pyramid=pyramid,
        measures=measures(ws, events, known, uses),
        never_given=[rule.id for rule in never_given],
        most_cited=top("cited"),
        most_failing=top("failures"),
        weeks=by_week(events, TRENDS, WEEKS),
        learnings=[Row(learning, uses[learning.id]) for learning in learnings],
        most_stopped=top("stopped"),
        most_overridden=top("overridden"),
        most_corrected=top("corrected"),
        never_fired=[r.id for r in never_given if r.has_triggers and not uses[r.id].stopped],
        usage=uses,
    )
