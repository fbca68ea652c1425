"""Which rules a tool call brings to the agent's mind. This runs without git or the index."""

from __future__ import annotations

from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.workflows.agent.session import Session

# What a delivery costs before its first rule.
_HEADING_TOKENS = 30


def triggered(
    session: Session, budget: int, triggers: list[Trigger], action: Action, words: set[str]
) -> dict[str, str]:
    """Why each rule fires, of those that are new to the agent and have room."""
    context = session.state.context
    room = budget - context.spent.get("tools", 0) - _HEADING_TOKENS
    reasons = {}
    no_room = []
    for trigger in triggers:
        # What had no room or was a duplicate once is not tried again at every call.
        if not trigger.tokens or trigger.id in context.given or trigger.id in context.dropped:
            continue
        why = trigger.why(action, words)
        if why and trigger.tokens <= room:
            reasons[trigger.id] = why
        elif why:
            no_room.append(trigger.id)
    if no_room and not context.owes_start:
        _note_no_room(session, no_room)
    return reasons


def _note_no_room(session: Session, ids: list[str]) -> None:
    """For `show`, which would otherwise make it seem that their triggers never fired."""
    omitted = [{"reason": "budget", "count": len(ids), "ids": ids}]
    session.state.give(
        [], at=session.event.kind, account="tools", tokens=0, why=[], omitted=omitted, dropped=ids
    )
