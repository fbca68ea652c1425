"""What gitlearn does at each event of a session. Each function loads, decides, records and replies.

Most events are tool calls that concern no rule, and must cost less than starting git. So whatever
needs git, SQLite or a subprocess is imported by the function that uses it.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

from gitlearn.adapters.hosts.host import CURRENT_LINE
from gitlearn.core.errors import GitlearnError
from gitlearn.core.hook_event import REFUSAL_MARK, Kind, Reply
from gitlearn.core.text import now, timestamp
from gitlearn.core.triggers.patterns import words_of
from gitlearn.core.triggers.trigger import Trigger
from gitlearn.stores.local import pauses, recent_commands, texts, trigger_cache
from gitlearn.stores.local.files import FIRED, remove_old_once_a_day
from gitlearn.stores.local.trigger_cache import TriggerCache
from gitlearn.workflows.agent import action as actions
from gitlearn.workflows.agent import guard, notices, record, refusals, reminders
from gitlearn.workflows.agent.action import ToolCall
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.enforce import refuse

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

    reply = _in_workspace(session, delivery.at_start, session)
    if session.state.log is None:
        cache = _triggers(session)
        if cache.keeps_record or any(rule.enforce == "once" for rule in cache.everything()):
            session.notes.append(notices.of_missing_log(session))
    return reply


def _prompt(session: Session) -> Reply:
    from gitlearn.workflows.agent import background, delivery

    # Some hosts hand a stop's refusal back as if the person had typed it.
    if session.event.prompt.lstrip().startswith(REFUSAL_MARK):
        return Reply()
    is_judged = False
    with ExitStack() as beside:
        with suppress(OSError, GitlearnError):
            cache = _triggers(session)
            is_judged = cache.judge
            if cache.keeps_record:
                beside.callback(record.note_request(session))
        reply = _in_workspace(session, delivery.at_prompt, session)
    # The rules are counted as given by now, so nothing may keep them from the agent.
    with suppress(OSError, GitlearnError):
        if not session.event.subagent:
            background.enqueue(session)
    with suppress(OSError, GitlearnError):
        if is_judged and not session.event.subagent:
            from gitlearn.workflows.agent import judging

            reply = judging.at_prompt(session, reply)
    return reply


def _before_tool(session: Session) -> Reply:
    cache = _triggers(session)
    call = actions.of_event(session.repo, session.event)
    triggers = cache.concerning(call.words) if call.words else []
    enforced = [trigger for trigger in triggers if trigger.enforce]
    rules = refusals.not_paused(session, enforced)

    found = refuse.Found([], [])
    if rules:
        # The matcher adds a fifth to the cost of a tool call, and most calls concern no rule.
        from gitlearn.workflows.agent import checks

        found = checks.of_call(session, call, rules)
    if refusing := refusals.refusing_call(session, found.broken):
        reply = Reply(refusal=refuse.call_message(refusing), notice=refuse.pause_notice(refusing))
    elif hidden := refusals.first_hidden_run(session, call, rules):
        reply = Reply(refusal=refuse.hidden_status_message(*hidden))
    else:
        held = _failing_commit(session, call) or guard.ask_person(session, cache.instruction_files)
        reply = held or _remind(session, cache, triggers, call)

    will_run = not reply.refusal or (reply.question and session.host.can_ask)
    if cache.keeps_record and will_run:
        record.note_call(session, call, enforced)
        session.notes.extend(refusals.new_exemptions(session, found.exempted))
    else:
        session.state.add("call")
    if call.action.command:
        recent_commands.add(session.folder, [call.action.command])
    return reply


def _after_tool(session: Session) -> Reply:
    cache = _triggers(session)
    call = actions.of_event(session.repo, session.event)
    triggers = cache.concerning(call.words) if call.words else []

    if cache.keeps_record:
        record.note_result(session, call, triggers, with_output=cache.judge)
    return _remind(session, cache, triggers, call)


def _stop(session: Session) -> Reply:
    """A subagent's work is in the same record, so the main agent answers for it."""
    from gitlearn.workflows.agent import background, checks

    if session.event.subagent:
        return Reply()
    if not session.is_visit:
        # The checks must run even if this cannot. The next stop queues the session again.
        with suppress(OSError):
            background.enqueue(session)
    # The worker does this too, but none runs where there is no transcript.
    remove_old_once_a_day(session.repo.common_dir, session.repo.git_dir)
    cache = _triggers(session)
    if not cache.keeps_record:
        return Reply()
    work = record.load(session)
    files = record.changed(session, work)
    rules = cache.at_stop(words_of("\n".join(file.after or "" for file in files)))

    found = checks.of_turn(session, work, files, refusals.not_paused(session, rules))
    asking = refusals.asking_at_stop(session, work.turn, found.broken)
    exemptions = refusals.new_exemptions(session, found.exempted)
    notice = "\n".join(f"gitlearn: {line}" for line in exemptions)

    reply = Reply(notice=notice)
    if asking:
        notice = f"{notice}\n{refuse.pause_notice(asking)}".lstrip()
        reply = Reply(refusal=refuse.stop_message(asking), notice=notice)
    # The exact checks come first, so that the judge is paid only for work that passes them.
    elif cache.judge and pauses.ALL not in pauses.load(session.folder):
        from gitlearn.workflows.agent import judging

        reply = judging.at_stop(session, record.turn(work, files), reply)

    if reply.refusal:
        work.send_back()
    else:
        work.end_turn()
    return reply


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
    # An older line is not run for every tool, so it must not keep a current one from tool calls.
    if kind in ("before-tool", "after-tool"):
        if line.endswith(CURRENT_LINE):
            name += CURRENT_LINE
        elif name + CURRENT_LINE in state.lines:
            return False
    # The lines may have changed while the host was closed, and a killed host sends no end.
    if kind in ("start", "resume") and state.lines:
        _, since = state.lines.get(name, ("", 0))
        if time.time() - since > _SAME_EVENT_SECONDS:
            state.add("rewired")
    # Some hosts take up new settings at once, and the line that answered may be gone from them.
    if name in state.lines:
        answering, since = state.lines[name]
        if answering != line and _settings_changed(session, since):
            state.add("rewired")
    if name not in state.lines:
        state.add("line", names=[name], line=line)
        with suppress(OSError):
            FIRED.put(session.folder, session.host.name, timestamp(now()))
    return name not in state.lines or state.lines[name][0] == line


def _settings_changed(session: Session, since: float) -> bool:
    paths = session.host.hook_files(session.repo.root)
    present = [path for path in paths if os.path.exists(path)]
    # A deleted file leaves its time only on its folder, which also changes for other reasons. So
    # that counts only when too few files are left to hold both lines.
    candidates = present if len(present) > 1 else paths
    return any(since < texts.written_at(path) <= time.time() for path in candidates)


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


def _failing_commit(session: Session, call: ToolCall) -> Reply | None:
    if not (session.host.skips_git_hooks and "commit" in call.line.moves):
        return None
    from gitlearn.workflows.agent import commit_check

    return _in_workspace(session, commit_check.refusal, session, call)


def _remind(
    session: Session, cache: TriggerCache, triggers: list[Trigger], call: ToolCall
) -> Reply:
    """Give the rules that a tool call triggers."""
    due = reminders.due(session, cache.budget, triggers, call.action, call.words)
    if due is None:
        return Reply()
    from gitlearn.workflows.agent import delivery

    return _in_workspace(session, delivery.at_action, session, due)
