"""What gitlearn does at each moment of a session.

Most moments are tool calls that concern no rule. Whatever they do not need is imported late.
"""

from __future__ import annotations

import time
from contextlib import suppress

from gitlearn.core.errors import GitlearnError
from gitlearn.core.hook_event import REFUSAL_MARK, Reply
from gitlearn.core.text import now, timestamp
from gitlearn.stores.local.files import FIRED
from gitlearn.workflows.agent import tool_calls
from gitlearn.workflows.agent.session import Session

_SAME_EVENT_SECONDS = 5


def handle(session: Session, line: str) -> Reply:
    """`line` tells apart the hook lines that may each pass on the same event."""
    kind = session.moment.kind
    if not _is_first_line(session, line):
        return Reply()
    if kind in ("before-tool", "after-tool"):
        return tool_calls.handle(session)
    if kind in ("compacting", "stop", "end"):
        return _ending(session)
    if kind == "prompt" and session.moment.prompt.lstrip().startswith(REFUSAL_MARK):
        return Reply()
    return _opening(session)


def _opening(session: Session) -> Reply:
    from gitlearn.workflows.agent import changes

    finish = None
    with suppress(OSError, GitlearnError):
        finish = changes.begin(session)
    from gitlearn.workflows.agent import background, giving

    try:
        reply = session.within(lambda ws: giving.at_prompt_or_start(ws, session))
    except GitlearnError as error:
        if error.code != "missing-ref" or session.log.claim("told", [error.code]) == []:
            raise
        # In a sandbox only the agent is there to fetch what is missing.
        message = f"gitlearn has no rules to give. {error.message}"
        return Reply(message, notice=message)
    # The rules are counted as given by now, so nothing may keep them from the agent.
    with suppress(OSError, GitlearnError):
        if finish:
            finish()
        if session.moment.kind == "prompt" and not session.moment.subagent:
            background.enqueue(session)
    return reply


def _is_first_line(session: Session, line: str) -> bool:
    """A person's hooks and the team's may both run. The first to see a kind of event keeps it."""
    name = f"{session.host.name} {session.moment.kind}"

    def first() -> str | None:
        claims = session.log.own("line", ("end", "rewired"))
        return next((entry["line"] for entry in claims if name in entry["names"]), None)

    # The lines may have changed while the host was closed, and a killed host sends no end.
    if session.moment.kind in ("start", "resume") and (claims := session.log.own("line")):
        times = [entry["time"] for entry in claims if name in entry["names"]]
        if time.time() - max(times, default=0) > _SAME_EVENT_SECONDS:
            session.log.add("rewired")
    if first() is None:
        session.log.claim("line", [name], line=line)
        with suppress(OSError):
            FIRED.put(session.folder, session.host.name, timestamp(now()))
    return first() in (line, None)


def _ending(session: Session) -> Reply:
    from gitlearn.workflows.agent import background, changes

    moment = session.moment
    if moment.kind == "compacting":
        session.log.add("forgot", compacted=True)
    if moment.subagent:
        return Reply()
    background.enqueue(session)
    if moment.kind == "end":
        session.log.add("end")
    return Reply(refusal=changes.check(session) if moment.kind == "stop" else "")
