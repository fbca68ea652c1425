"""What gitlearn does at each event of a session. Each function loads, decides, records and replies.

Most events are tool calls that concern no rule, and must cost less than starting git. So whatever
needs git, SQLite or a subprocess is imported by the function that uses it.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from gitlearn.core import events
from gitlearn.core.errors import GitlearnError
from gitlearn.core.hook_event import REFUSAL_MARK, Kind, Reply
from gitlearn.core.text import now, timestamp
from gitlearn.core.triggers.patterns import words_of
from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.stores.local import recent_commands, trigger_cache
from gitlearn.stores.local.files import FIRED
from gitlearn.stores.local.trigger_cache import TriggerCache
from gitlearn.workflows.agent import action as actions
from gitlearn.workflows.agent import changes, guard, notices, reminders
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.enforce import refuse

if TYPE_CHECKING:
    from gitlearn.workflows.enforce.refuse import Broken

T = TypeVar("T")
_SAME_EVENT_SECONDS = 5


def handle(session: Session, line: str) -> Reply:
    """`line` tells apart the hook lines that may each pass on the same event."""
    if not _is_first_line(session, line):
        return Reply()
    reply = _HANDLERS[session.event.kind](session)
    session.state.save()
    return reply


def _start(session: Session) -> Reply:
    """A conversation begins or goes on, or a subagent starts."""
    from gitlearn.workflows.agent import delivery

    with suppress(OSError, GitlearnError):
        changes.begin(session, _triggers(session).enforced())
    return _in_workspace(session, delivery.at_start, session)


def _prompt(session: Session) -> Reply:
    from gitlearn.workflows.agent import background, delivery

    # Some hosts hand a stop's refusal back as if the person had typed it.
    if session.event.prompt.lstrip().startswith(REFUSAL_MARK):
        return Reply()
    with suppress(OSError, GitlearnError):
        changes.begin(session, _triggers(session).enforced())
    reply = _in_workspace(session, delivery.at_prompt, session)
    # The rules are counted as given by now, so nothing may keep them from the agent.
    with suppress(OSError, GitlearnError):
        if not session.event.subagent:
            background.enqueue(session)
    return reply


def _before_tool(session: Session) -> Reply:
    cache = _triggers(session)
    action = actions.of_call(session.repo, session.event)
    words = words_of(action.text)
    triggers = cache.concerning(words) if words else []

    broken = changes.broken_by_call(session, triggers, action, words)
    refusing = _refusing(session, broken)

    session.state.add("call")
    if action.command:
        recent_commands.add(session.folder, [action.command])
    if refusing:
        return Reply(refusal=refuse.call_message(refusing))
    if question := guard.ask_person(session):
        return question
    if action.edits and cache.follows_edits:
        changes.note_edits(session)
    return _remind(session, cache, triggers, action, words)


def _after_tool(session: Session) -> Reply:
    cache = _triggers(session)
    action = actions.of_call(session.repo, session.event)
    words = words_of(action.text)
    triggers = cache.concerning(words) if words else []

    if not session.event.failed:
        changes.note_needed_commands(session, triggers, action, words)
    if action.edits and cache.follows_edits:
        changes.note_edits(session)
    return _remind(session, cache, triggers, action, words)


def _stop(session: Session) -> Reply:
    from gitlearn.workflows.agent import background

    if session.event.subagent:
        return Reply()
    background.enqueue(session)
    broken, asking = changes.check(session, _triggers(session).enforced())
    if not asking:
        _count(session, events.overridden, broken)
        return Reply()
    _count(session, events.stopped, asking)
    return Reply(refusal=refuse.stop_message(asking))


def _compacting(session: Session) -> Reply:
    from gitlearn.workflows.agent import background

    session.state.forget()
    if not session.event.subagent:
        background.enqueue(session)
    return Reply()


def _end(session: Session) -> Reply:
    from gitlearn.workflows.agent import background

    if not session.event.subagent:
        background.enqueue(session)
        session.state.add("end")
    return Reply()


_HANDLERS: dict[Kind, Callable[[Session], Reply]] = {
    "start": _start,
    "resume": _start,
    "subagent": _start,
    "prompt": _prompt,
    "before-tool": _before_tool,
    "after-tool": _after_tool,
    "stop": _stop,
    "compacting": _compacting,
    "end": _end,
}


def _is_first_line(session: Session, line: str) -> bool:
    """A person's hooks and the team's may both run. The first to see a kind of event keeps it."""
    state, kind = session.state, session.event.kind
    name = f"{session.host.name} {kind}"
    # The lines may have changed while the host was closed, and a killed host sends no end.
    if kind in ("start", "resume") and state.lines:
        _, since = state.lines.get(name, ("", 0))
        if time.time() - since > _SAME_EVENT_SECONDS:
            state.add("rewired")
    if name not in state.lines:
        state.add("line", names=[name], line=line)
        with suppress(OSError):
            FIRED.put(session.folder, session.host.name, timestamp(now()))
    return name not in state.lines or state.lines[name][0] == line


def _in_workspace(session: Session, job: Callable[..., T], *arguments: Any) -> T:
    """Open git and the index, and call `job(ws, *arguments)`."""
    from gitlearn.stores.workspace import within

    note = session.notes.append
    return within(session.repo.root, lambda ws: job(ws, *arguments), note, hurried=True)


def _triggers(session: Session) -> TriggerCache:
    if cache := trigger_cache.load(session.repo, session.agent):
        return cache
    from gitlearn.stores.learnings.triggers import rebuild

    try:
        return _in_workspace(session, rebuild, session.repo, session.agent)
    except Exception as error:  # whatever it is, the rules that were last read still hold
        outdated = trigger_cache.load(session.repo, session.agent, even_outdated=True)
        if outdated is None:
            raise
        session.notes.append(notices.of_failure(error))
        return outdated


def _remind(
    session: Session, cache: TriggerCache, triggers: list[Trigger], action: Action, words: set[str]
) -> Reply:
    """Give the rules that a tool call triggers."""
    due = reminders.due(session, cache.budget, triggers, action, words)
    if due is None:
        return Reply()
    from gitlearn.workflows.agent import delivery

    return _in_workspace(session, delivery.at_action, session, due)


def _refusing(session: Session, broken: list[Broken]) -> list[Broken]:
    """Of the rules that a call breaks, those that refuse it: a `once` rule does so only once."""
    if not broken:
        return []
    # If the claim cannot be kept, `once` passes: it must never turn into `block`.
    first = session.state.claim("refused", [rule.id for rule, _ in broken]) or []
    refusing = [(rule, how) for rule, how in broken if rule.enforce == "block" or rule.id in first]
    if refusing:
        _count(session, events.stopped, refusing)
    else:
        _count(session, events.overridden, broken)
    return refusing


def _count(session: Session, event: Callable[..., events.Event], broken: list[Broken]) -> None:
    # The ledger is the team's, so it holds nothing of a person's own rules.
    counted = [event(rule.id, run=session.id) for rule, _ in broken if not rule.is_personal]
    if counted:
        from gitlearn.stores.ledger import spool

        with suppress(OSError):
            spool.write(session.folder, counted)
