"""Taking decisions out of context once a rule or a stronger decision says the same."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime, timedelta

from gitlearn.core.config import Config
from gitlearn.core.events import Event, archived
from gitlearn.core.model import Learning
from gitlearn.core.relate.relation import differ_in_first_term, relate
from gitlearn.core.text import timestamp
from gitlearn.stores.ledger import decisions
from gitlearn.stores.ledger.decisions import Decision
from gitlearn.workflows.maintain.plan import Plan

HOLDERS_TRIED = 5


def is_protected(decision: Decision, config: Config) -> bool:
    return (
        decision.outcome == "failure"
        or decision.architectural
        or decision.confidence > config.core_confidence
        or decision.references >= config.pattern_references
    )


def archivable(plan: Plan, groups: list[list[Decision]], as_of: datetime) -> Iterator[Event]:
    cutoff = timestamp(as_of - timedelta(days=plan.config.archive_days))
    # These ignore `--as-of`: a later citation or failure still keeps a decision from the archive.
    spared = {event.subject for event in plan.events.of_type("cited") if event.at > cutoff}
    spared |= {d.id for d in decisions.load(plan.events).values() if is_protected(d, plan.config)}
    rules: dict[str, Learning] = {}
    for accepted in plan.accepted.values():
        rules |= dict.fromkeys(accepted.derived_from, accepted)
    for members in groups:
        standing = [d for d in members if d.outcome != "failure" and not d.archived]
        standing.sort(key=lambda decision: (-decision.confidence, decision.id))
        holders = standing[:HOLDERS_TRIED]
        for decision in standing:
            if decision.id in spared or not _is_due(decision, cutoff, plan.config):
                continue
            rule = rules.get(decision.id)
            holder: str | None
            if rule and not differ_in_first_term(decision.text, rule.text):
                holder = rule.id
            else:
                holder = _stronger(decision, holders, plan.config)
            if holder:
                holders = [other for other in holders if other is not decision]
                yield archived(decision.id, held_by=holder, at=plan.at)


def _is_due(decision: Decision, cutoff: str, config: Config) -> bool:
    weak = decision.confidence < config.archive_confidence
    return weak and decision.outcome is not None and decision.at <= cutoff


def _stronger(decision: Decision, others: list[Decision], config: Config) -> str | None:
    for other in others:
        if other.confidence > decision.confidence and not differ_in_first_term(
            decision.text, other.text
        ):
            relation = relate(decision.text, other.text, config.duplicate_overlap)
            if relation and relation.kind != "conflict":
                return other.id
    return None
