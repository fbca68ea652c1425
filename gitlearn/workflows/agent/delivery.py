"""Turning a hook event into a request for rules, and the delivery into a reply."""

from __future__ import annotations

from typing import Any

from gitlearn.core.hook_event import REFUSAL_MARK, Reply
from gitlearn.core.text import count
from gitlearn.stores import git_answers, trust
from gitlearn.stores.learnings import in_force, loaded
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.agent import background, reminders
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.context.deliver import Delivery, deliver
from gitlearn.workflows.context.request import Request, Step

_MAX_WAITING_CHARACTERS = 4000
_INDEXING = "gitlearn is indexing this repository's rules, which will come with a later prompt."
_READ_FIRST = (
    f"{REFUSAL_MARK} This call has not run, because a rule about it had not reached you. It is not "
    "forbidden: if it already keeps to the rule, make the same call again."
)


def at_start(ws: Workspace, session: Session) -> Reply:
    """A conversation begins or goes on, or a subagent starts."""
    event = session.event
    if not _is_ready(ws, asks_git=True):
        return Reply(_INDEXING, notice=_INDEXING)
    if event.kind == "start":
        session.state.forget(event.kept)
    if event.kind != "subagent":
        background.pick_up(ws, session.id)
    if not session.host.takes_context(session.event):
        return Reply()
    delivery = _deliver(ws, session, "resume" if event.kind == "resume" else "start")
    return _with_pending(delivery.text, 0 if event.subagent else delivery.pending)


def at_prompt(ws: Workspace, session: Session) -> Reply:
    task = session.event.prompt.strip()
    if not session.host.takes_context(session.event):
        session.state.add("prompt", waiting=task[:_MAX_WAITING_CHARACTERS])
        return Reply()
    if not _is_ready(ws, asks_git=not git_answers.restore(ws)):
        return Reply(_INDEXING, notice=_INDEXING)
    # Some hosts pass nothing on at a start.
    is_opening = not session.state.context.deliveries
    if is_opening:
        background.pick_up(ws, session.id)
    delivery = _deliver(ws, session, "prompt", task=task)
    mentions_pending = is_opening and not (delivery.is_for_task or session.event.subagent)
    return _with_pending(delivery.text, delivery.pending if mentions_pending else 0)


def at_action(ws: Workspace, session: Session, due: reminders.Due) -> Reply:
    """A rule about this very call holds it back, or the agent would read it with the result."""
    git_answers.restore(ws)
    state = session.state
    takes_context = session.host.takes_context(session.event)
    text = ""
    if takes_context and (state.context.waiting_prompt or reminders.missed_opening(session)):
        text = _deliver(ws, session, "prompt", task=state.context.waiting_prompt).text

    delivery = _deliver(
        ws,
        session,
        "start" if state.context.owes_start else "action",
        task=due.action.text,
        paths=due.action.paths,
        triggered=due.new,
        reminders=due.reminders,
        reminder_tokens=due.reminder_tokens,
        characters=max(session.host.characters - len(text), 1),
    )
    text = f"{text}\n{delivery.text}".strip("\n")
    is_about_the_call = any(rule.id in due.about_the_call for rule in delivery.rules)
    # These rules count as given, so where context is ignored the refusal has to bring them.
    if is_about_the_call or (text and not takes_context):
        return Reply(refusal=f"{_READ_FIRST}\n\n{text}")
    return Reply(text)


def _deliver(ws: Workspace, session: Session, step: Step, **fields: Any) -> Delivery:
    """`fields` are those of the request that the session does not settle."""
    agent = in_force.agent_of_hook(ws, session.agent)
    events = Events(ws, quick=True)
    rules = in_force.load(ws, events, agent)
    started_in = session.host.loads_from(session.event)
    in_files = loaded.by_host(ws, rules.snapshot, session.host, started_in)
    # A host reads its files at the start, so what is added to them later is not in its context.
    is_opening = not session.state.context.deliveries
    request = Request(
        step,
        agent,
        loaded=[*(in_files.at_start if is_opening else []), *_loaded_by_call(session, in_files)],
        # If a call triggers a rule without loading its file, the rule is given.
        loaded_later=[] if step == "action" else in_files.later,
        directory=session.event.directory,
        tokens=session.host.tokens,
        characters=session.host.characters,
        run=session.id,
        at=session.event.kind,
    )
    return deliver(ws, request._replace(**fields), session.state, events, rules)


def _loaded_by_call(session: Session, in_files: loaded.Loaded) -> list[str]:
    """The rules in the nested files that the host loads for this tool call."""
    event = session.event
    used = list(event.reads)
    if not in_files.needs_read:
        used += [edit.path for edit in event.edits]
    paths = [session.repo.relative(event.directory, path) for path in used]
    return in_files.for_paths(filter(None, paths))


def _is_ready(ws: Workspace, *, asks_git: bool) -> bool:
    """Fetch the rules if they are missing, and index them in the background if they are many."""
    if asks_git:
        before = git_answers.stamp(ws)
        if trust.lacks_default_branch(ws.git, ws.refs):
            from gitlearn.workflows import refresh  # Only a sandbox's first event needs it.

            refresh.fetch_for_session(ws)
        git_answers.keep(ws, before)
    if ws.is_quick_to_index():
        return True
    background.start_worker(ws.git.root, ws.folder)
    return False


def _with_pending(text: str, pending: int) -> Reply:
    if not pending:
        return Reply(text)
    notice = f"gitlearn has {count(pending, 'proposed change')} awaiting `gitlearn review`."
    return Reply(f"{text}\n{notice}".lstrip(), notice=notice)
