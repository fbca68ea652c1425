"""Proposed changes to accepted rules: merge, promote, demote, retire."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from gitlearn.core.events import demoted
from gitlearn.core.model import Change, Learning
from gitlearn.core.relate.pairs import related_pairs
from gitlearn.core.relate.relation import terms_of
from gitlearn.core.text import count
from gitlearn.stores.ledger.usage import outcomes_of_rules
from gitlearn.workflows.lint.rules.stale import Files, following_renames
from gitlearn.workflows.maintain.plan import Plan, with_tier

CLEAR_LEAD = 1.5


def merge_duplicates(plan: Plan) -> None:
    """Keep the one with the strongest source, in the words of the other if those say more."""
    rules = list(plan.accepted.values())
    location_of = plan.snapshot.layout.location_of
    for i, j, relation in related_pairs(
        [rule.text for rule in rules], plan.config.duplicate_overlap
    ):
        other, keeper = sorted((rules[i], rules[j]), key=lambda rule: (rule.strength, rule.id))
        alike = keeper.paths == other.paths and location_of(keeper.file) == location_of(other.file)
        declared = keeper.is_distinct_from(other)
        removal = Change(other, None)
        if relation.kind != "duplicate" or declared or not alike or plan.rejected_at(removal):
            continue
        if plan.is_free(keeper) and plan.is_free(other):
            tier = "core" if other.tier == "core" else keeper.tier
            sources = list(dict.fromkeys([*keeper.derived_from, other.id, *other.derived_from]))
            merged = replace(keeper, derived_from=sources, tier=tier)
            if terms_of(keeper.text) < terms_of(other.text):
                merged = replace(merged, title=other.title, body=other.body)
            plan.add(removal, f"repeats {keeper.id}, which is {keeper.source}")
            plan.add(Change(keeper, merged), f"takes in {other.id}")


def demote_failing(plan: Plan) -> set[str]:
    """A failing core rule becomes a pattern; a failing pattern is retired. Returns their ids."""
    tally = outcomes_of_rules(plan.events, until=plan.until)
    failing = {
        id for id, outcomes in tally.items() if _fails(plan, outcomes) and id in plan.accepted
    }
    # The failures that cost a rule its place in the core do not count against it twice.
    demoted_at = {event.subject or "": event.at for event in plan.events.of_type("demoted")}
    since_demotion = outcomes_of_rules(plan.events, demoted_at, plan.until)
    for rule in (plan.accepted[id] for id in sorted(failing)):
        is_core = rule.tier == "core"
        change = with_tier(rule, "pattern") if is_core else Change(rule, None)
        due = is_core or _fails(plan, since_demotion[rule.id])
        if due and plan.is_free(rule) and _failed_since_rejection(plan, change):
            outcomes = tally[rule.id]
            failures = count(outcomes["failure"], "failure")
            plan.add(change, f"{failures}, {outcomes['success']} succeeded")
            if is_core:
                plan.new_events.append(demoted(rule.id, at=plan.at))
    return failing


def _failed_since_rejection(plan: Plan, change: Change) -> bool:
    rejected = plan.rejected_at(change)
    if rejected is None:
        return True
    since = outcomes_of_rules(plan.events, {change.id: rejected}, plan.until)
    return since[change.id]["failure"] > 0


def _fails(plan: Plan, outcomes: Counter[str]) -> bool:
    return (
        outcomes["failure"] >= plan.config.demote_failures
        and outcomes["failure"] > outcomes["success"]
    )


def is_disproved(rule: Learning, recovered: set[str]) -> bool:
    """Whether it warns of failures whose outcomes have all been corrected since."""
    warns = rule.category == "warning" and bool(rule.derived_from)
    return warns and recovered.issuperset(rule.derived_from)


def retire_disproved(plan: Plan, recovered: set[str]) -> None:
    for rule in plan.accepted.values():
        removal = Change(rule, None)
        if is_disproved(rule, recovered) and plan.is_free(rule) and not plan.rejected_at(removal):
            plan.add(removal, "what failed is now recorded as a success")


def fix_stale(plan: Plan) -> None:
    """A rename is offered as an edit. A rule about what is gone is offered for retirement."""
    files = Files(plan.ws, commit=plan.ws.trust.commit)
    for rule in plan.accepted.values():
        if not plan.is_free(rule):
            continue
        gone = files.gone_from(rule)
        if not gone:
            continue
        after = following_renames(rule, gone)
        dead = [item.name for item in gone if not item.moved_to]
        living_scopes = [pattern for pattern in after.paths if pattern not in dead]
        can_be_fixed = all(name in rule.paths for name in dead) and (
            living_scopes or not rule.paths
        )
        change = Change(rule, replace(after, paths=living_scopes) if can_be_fixed else None)
        if not plan.rejected_at(change):
            plan.add(change, "; ".join(map(str, gone)))


def promote(plan: Plan, failing: set[str]) -> None:
    references = plan.events.references(until=plan.until)
    earned = []
    for rule in plan.accepted.values():
        is_used_enough = references[rule.id] >= plan.config.core_references
        if is_used_enough and rule.tier != "core" and rule.id not in failing and plan.is_free(rule):
            earned.append(rule)
    for rule in sorted(earned, key=lambda rule: (-references[rule.id], rule.id)):
        change = with_tier(rule, "core")
        rejected = plan.rejected_at(change)
        if rejected and references[rule.id] <= plan.events.references([rule.id], rejected)[rule.id]:
            continue
        displaced = _room_for(plan, rule, references)
        if displaced is None:
            continue
        for weak in displaced:
            plan.add(
                with_tier(weak, "pattern"),
                f"{count(references[weak.id], 'reference')}; makes room for {rule.id}",
            )
        plan.add(change, count(references[rule.id], "reference"))


def _room_for(plan: Plan, rule: Learning, references: Counter[str]) -> list[Learning] | None:
    """The weakest core rules that must make way, or None if too few are weaker than this one."""
    core = plan.core_beside(rule)
    weaker = []
    for other in sorted(core, key=lambda other: (references[other.id], other.strength)):
        is_weaker = _bar(plan, references[other.id]) < references[rule.id]
        if is_weaker and plan.is_free(other) and not plan.rejected_at(with_tier(other, "pattern")):
            weaker.append(other)
    for size in range(len(weaker) + 1):
        if plan.fits_core(rule, [other for other in core if other not in weaker[:size]]):
            return weaker[:size]
    return None


def _bar(plan: Plan, references: int) -> float:
    """How many references another rule must exceed to displace a core rule that has these."""
    if references >= plan.config.core_references:
        # It earned its place. Without a margin, two close rules would swap every week.
        return references * CLEAR_LEAD
    return references
