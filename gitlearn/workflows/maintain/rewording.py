"""Rewording a rule whose findings agents mostly dispute."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from gitlearn.adapters.models import schema
from gitlearn.core.errors import GitlearnError
from gitlearn.core.guards.checks import inspect
from gitlearn.core.model import Change, Learning
from gitlearn.core.prompt import rule_text
from gitlearn.core.text import derive_title, one_line
from gitlearn.core.transcript import Origin
from gitlearn.stores.ledger.usage import Disputes
from gitlearn.stores.local.files import DISPUTES
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.maintain.plan import Plan

REWORD = f"""A reviewer keeps finding that a coding agent's work breaks `rule`, and the agent keeps
answering that it does not. Each of `disputes` has the line, the finding and the agent's answer.
Reword the rule so that it says when it applies and when it does not. Keep its purpose, and add no
new demand. State the cases in general terms, and quote no code. {models.DATA_NOTICE}
Its form is {{"rule": "..."}}, with "" if the rule is clear and the agent was wrong."""
SCHEMA = schema.record(rule=schema.TEXT)


def propose_rewordings(plan: Plan, model: str | None) -> None:
    disputes = Disputes(plan.events, plan.until)
    for rule in plan.accepted.values():
        counts = disputes.if_mostly_disputed(rule.id, rule_text(rule))
        if not counts or not plan.is_free(rule):
            continue
        try:
            body = _reworded(plan, rule, model)
        except GitlearnError as error:
            plan.ws.note(error.message)
            body = None
        if body is None:
            plan.ws.note(
                f'Reword {rule.id} "{rule.title}", since {counts}: run `gitlearn edit {rule.id}`, '
                "or have `gitlearn maintain --model host` draft it."
            )
        elif body and body != rule.text:
            title = rule.title if rule.has_own_title else derive_title(body)
            plan.add(Change(rule, replace(rule, title=title, body=body)), counts)


def _reworded(plan: Plan, rule: Learning, name: str | None) -> str | None:
    """None with no model to ask. Empty if it has been asked before, or would change nothing."""
    if plan.was_examined("reword", rule.text):
        return ""
    kept = DISPUTES.get(plan.ws.folder, rule.id) or []
    # These are parts of sessions, so they go only where those sessions may.
    origin = kept[-1]["origin"] if kept else None
    model = models.choose(plan.ws, name, origin=origin and Origin(*origin))
    if model is None:
        return None
    cases = [row["case"] for row in kept if row["origin"] == origin]
    body = model.ask(REWORD, models.as_data(rule=rule.text, disputes=cases), _parse, SCHEMA)
    plan.mark_examined("reword", rule.text)
    return body


def _parse(reply: Any) -> str:
    text = reply.get("rule") if isinstance(reply, dict) else None
    if not isinstance(text, str) or len(text) > models.MAX_RULE_CHARACTERS:
        raise ValueError(f'it needs "rule" as a string of at most {models.MAX_RULE_CHARACTERS}')
    if flags := inspect(text):
        raise ValueError(f"its rule {flags[0].message}")
    return one_line(text).lstrip("# ")
