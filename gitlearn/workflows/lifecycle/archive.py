"""Taking decisions out of context once their lesson is held elsewhere."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta

from gitlearn.core.config import Config
from gitlearn.core.events import Event, new_event
from gitlearn.core.relation import relate
from gitlearn.core.text import timestamp
from gitlearn.stores.decisions import Decision
from gitlearn.workflows.lifecycle.plan import Plan

HOLDERS_TRIED = 5


def is_protected(decision: Decision, config: Config) -> bool:
    return (
        decision.outcome == "failure"
        or decision.architectural
        or decision.confidence > config.core_confidence
        or decision.references >= config.pattern_references
    )


def archivable(plan: Plan, groups: list[list[Decision]], moment: datetime) -> Iterator[Event]:
    config = plan.config
    cutoff = timestamp(moment - timedelta(days=config.archive_days))
    recent = {
        event.subject for event in plan.events.of_type("cited") if cutoff < event.at <= plan.until
    }
    rules = {id: rule.id for rule in plan.accepted.values() for id in rule.derived_from}
    for members in groups:
        standing = [d for d in members if d.outcome != "failure" and not d.archived]
        surest = sorted(standing, key=lambda decision: (-decision.confidence, decision.id))
        leaving: set[str] = set()
        for decision in surest:
            idle = decision.at <= cutoff and decision.id not in recent
            candidate = (
                idle and decision.confidence < config.archive_confidence and decision.outcome
            )
            if not candidate or is_protected(decision, config):
                continue
            holders = [other for other in surest[:HOLDERS_TRIED] if other.id not in leaving]
            if holder := rules.get(decision.id) or _stronger(decision, holders, config):
                leaving.add(decision.id)
                yield new_event(
                    "archived", decision.id, {"held_by": holder}, once="archived", at=plan.at
                )


def _stronger(decision: Decision, others: list[Decision], config: Config) -> str | None:
    for other in others:
        if other.confidence > decision.confidence:
            relation = relate(decision.text, other.text, config.duplicate_overlap)
            if relation and relation.kind != "conflict":
                return other.id
    return None
