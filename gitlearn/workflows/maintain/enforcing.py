"""Enforcing a rule that people keep repeating, and loosening one that agents override."""

from __future__ import annotations

from dataclasses import replace

from gitlearn.core.model import Change
from gitlearn.core.text import count
from gitlearn.core.triggers import advice
from gitlearn.workflows.maintain.plan import Plan

REPEATS = 2
OVERRIDES = 3


def adjust(plan: Plan) -> None:
    stopped, overridden, corrected = (
        plan.events.runs_with((type,), until=plan.until)
        for type in ("stopped", "overridden", "corrected")
    )
    for rule in filter(plan.is_free, plan.accepted.values()):
        stops, overrides, repeats = stopped[rule.id], overridden[rule.id], corrected[rule.id]
        is_unwanted = overrides >= OVERRIDES and 2 * overrides > stops
        if is_unwanted and rule.enforce and repeats < REPEATS:
            after = replace(rule, enforce="once" if rule.enforce == "block" else None)
            why = f"overridden in {overrides} of {count(max(stops, overrides), 'session')}"
        elif (
            repeats >= REPEATS
            and not is_unwanted
            and (offered := advice.enforceable(rule, triggers_describe_mistake=True))
        ):
            after = replace(offered, enforce="once")
            why = f"people had to say it again in {count(repeats, 'session')}"
        else:
            continue
        change = Change(rule, after if after.enforce else replace(after, needs=[]))
        if not plan.rejected_at(change):
            plan.add(change, why)
