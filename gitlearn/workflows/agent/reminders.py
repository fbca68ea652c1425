"""Which rules a tool call brings to the agent's mind. This runs without git or the index."""

from __future__ import annotations

from typing import NamedTuple

from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.stores.local import pauses
from gitlearn.workflows.agent.session import Session

# A rule that the agent last saw this many tool calls ago comes back at its trigger.
REMIND_AFTER_CALLS = 30
# What reminders may cost in all: this much, and more as the session goes on.
_REMINDER_TOKENS = 150
_REMINDER_TOKENS_PER_CALL = 1
_LONGEST_REMINDER_TOKENS = 70
# Any work in a scope fires its rules, so they leave this much to rules about a command or a text.
_KEPT_FOR_ACTS = 120
# What a delivery costs before its first rule.
_HEADING_TOKENS = 30


class Due(NamedTuple):
    action: Action
    # Why each rule fires, by id: those that are new to the agent, and those it saw long ago.
    new: dict[str, str]
    reminders: dict[str, str]
    reminder_tokens: int
    # The new rules that name the command or tool which is about to run.
    about_the_call: set[str]


def due(
    session: Session, budget: int, triggers: list[Trigger], action: Action, words: set[str]
) -> Due | None:
    """What to give at a tool call, if anything."""
    context = session.state.context
    room = budget - context.spent.get("tools", 0) - _HEADING_TOKENS
    allowance = _REMINDER_TOKENS + _REMINDER_TOKENS_PER_CALL * context.calls
    reminder_room = allowance - context.spent.get("reminders", 0)
    enforced = {trigger.id for trigger in triggers if trigger.enforce}
    found = Due(action, {}, {}, reminder_room, set())
    no_room = []
    for trigger in triggers:
        # What had no room or was a duplicate once is not tried again at every call.
        if not trigger.tokens or trigger.id in context.dropped:
            continue
        given = context.last_given(trigger.id)
        if given and context.calls - given.call < REMIND_AFTER_CALLS:
            continue
        why = trigger.why(action, words)
        if why is None:
            continue
        if given:
            kept = 0 if trigger.names_an_act else _KEPT_FOR_ACTS
            if min(trigger.tokens, _LONGEST_REMINDER_TOKENS) + kept <= reminder_room:
                found.reminders[trigger.id] = why
        elif trigger.tokens > room:
            no_room.append(trigger.id)
        else:
            found.new[trigger.id] = why
            if trigger.id not in enforced and _is_about_the_call(session, trigger, action, words):
                found.about_the_call.add(trigger.id)

    if not session.host.takes_context(session.event) and not found.about_the_call:
        return None
    # Some hosts send no start after they compact, or take no rules with a prompt. The next tool
    # call has to bring those.
    if context.owes_start or context.waiting_prompt or missed_opening(session):
        return found
    if no_room:
        _note_no_room(session, no_room)
    return found if found.new or found.reminders else None


def missed_opening(session: Session) -> bool:
    """Whether no start has come, in a host where no prompt can make up for that."""
    if "opening" in session.state.context.spent or session.event.subagent:
        return False
    return not session.host.takes_context(session.event._replace(kind="prompt"))


def _is_about_the_call(session: Session, trigger: Trigger, action: Action, words: set[str]) -> bool:
    """Only by a trigger that a reviewer saw: a guess from a rule's code spans holds no call."""
    if session.event.kind != "before-tool" or trigger.implicit:
        return False
    # Where the log cannot be written, every try would be held back.
    if session.state.log is None:
        return False
    if pauses.covers(pauses.load(session.folder), trigger.id):
        return False
    # An agent that had worked in a rule's scope would have been given it then.
    if trigger.scope:
        return False
    call_alone = Action(action.command, tools=action.tools)
    return trigger.why(call_alone, words) is not None


def _note_no_room(session: Session, ids: list[str]) -> None:
    """For `show`, which would otherwise make it seem that their triggers never fired."""
    omitted = [{"reason": "budget", "count": len(ids), "ids": ids}]
    session.state.give(
        [], at=session.event.kind, account="tools", tokens=0, why=[], omitted=omitted, dropped=ids
    )
