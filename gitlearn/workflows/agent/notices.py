"""Telling the person, once in a session, whatever keeps rules from applying."""

from __future__ import annotations

from gitlearn.core.errors import GitlearnError
from gitlearn.core.hook_event import Reply
from gitlearn.core.text import one_line, printable
from gitlearn.workflows.agent.session import Session

MAX_CHARACTERS = 600
_OPENINGS = ("start", "resume")
# At the other events, a host is closing or compacting and may show nothing.
_SHOWN_AT = (*_OPENINGS, "prompt", "before-tool", "after-tool", "stop")


def of_missing_log(session: Session) -> str:
    return (
        f"This session's log in {session.folder} cannot be written or read, so only `block` rules "
        "on commands and text are enforced: check that folder's owner and permissions."
    )


def after_failure(session: Session, error: Exception) -> Reply:
    """Note an error for the person, and return what there is to say to the agent."""
    session.notes.append(of_failure(error))
    # In a sandbox only the agent is there to fetch what is missing.
    is_missing = isinstance(error, GitlearnError) and error.code == "missing-ref"
    can_be_told = session.host.takes_context(session.event) and session.host.shows_notices
    if is_missing and can_be_told and session.state.tell_once("missing-ref"):
        return Reply(f"gitlearn: {of_failure(error)}")
    return Reply()


def of_failure(error: Exception) -> str:
    if isinstance(error, GitlearnError):
        cause = error.message
    else:
        cause = f"The hook failed ({type(error).__name__}: {error}): see `gitlearn status`."
    return f"Rules may not apply in this session. {cause}"


def added_to(reply: Reply, session: Session) -> Reply:
    """The reply, with those of the session's notes that the person has not seen yet."""
    kind = session.event.kind
    if not session.notes or kind not in _SHOWN_AT:
        return reply
    # Where the log cannot be written, nothing could keep a note from coming with every event.
    if session.state.log is None and kind not in _OPENINGS:
        return reply
    through_agent = not session.host.shows_notices
    if through_agent and (reply.refusal or session.event.subagent):
        return reply
    if through_agent and not session.host.takes_context(session.event):
        return reply

    lines = []
    for note in session.notes:
        line = printable(one_line(note, MAX_CHARACTERS))
        if session.state.tell_once(line):
            lines.append(f"gitlearn: {line}")
    if not lines:
        return reply
    if through_agent:
        text = "\n".join([reply.context, "The user has not seen this, so tell them:", *lines])
        return reply._replace(context=text.lstrip())
    return reply._replace(notice="\n".join([*lines, reply.notice]).rstrip())
