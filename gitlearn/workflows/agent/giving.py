"""Giving rules to a session: at its start, for a prompt, and for a tool call."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from gitlearn.core import prompt
from gitlearn.core.hook_event import Reply
from gitlearn.core.text import count
from gitlearn.core.tokens import estimate
from gitlearn.stores import trust
from gitlearn.stores.index.terms import says_something
from gitlearn.stores.learnings import in_force
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.agent import background
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.context import deliver
from gitlearn.workflows.context.selection import RULES, Selection

if TYPE_CHECKING:
    from gitlearn.core.triggers.trigger import Action

MAX_NAMED_PATHS = 20
_INDEXING = "gitlearn is indexing this repository's rules, which will come with a later prompt."


class _Delivery:
    def __init__(self, ws: Workspace, session: Session, account: str) -> None:
        """`account` is the budget that pays: the opening's, one prompt's, or the tool calls'."""
        self.session, self.account = session, account
        self.events = Events(ws, quick=True)
        agent = in_force.agent_of_hook(ws, session.agent)
        self.rules = in_force.load(ws, self.events, agent)
        left = ws.config.budget - (
            0 if account == "prompt" else session.state.context.spent.get(account, 0)
        )
        left = 0 if agent and not agent.apply else left
        budget = min(left, session.host.tokens or left)
        self.spare = left - budget
        given = set(session.state.context.given)
        self.chosen = Selection(ws, self.rules, agent, budget, session.host.characters, given)

    def finish(self, rest: str | None, decisions: list[str], *, task: bool = False) -> str:
        """Log it, and leave out what a parallel tool call has just given."""
        chosen, session = self.chosen, self.session
        ids = list(chosen.why)
        omitted = chosen.omitted(rest)
        won = session.state.give(
            ids + decisions,
            at=session.event.kind,
            account=self.account,
            task=task,
            tokens=estimate(prompt.assemble(*chosen.bullets)),
            why=list(chosen.why.values()),
            omitted=[vars(omission) for omission in omitted],
            dropped=[id for o in omitted if o.reason == "duplicate" for id in o.ids],
        )
        bullets = dict(zip(ids, chosen.bullets[RULES], strict=True))
        kept = {id: bullet for id, bullet in bullets.items() if id in won}
        text = chosen.with_caveat(prompt.assemble(list(kept.values()), *chosen.bullets[1:]))
        if text or task:
            deliver.record(chosen, kept, text, session.id, task=task)
        return text


def at_prompt_or_start(ws: Workspace, session: Session) -> Reply:
    kind = session.event.kind
    if trust.lacks_default_branch(ws.git, ws.refs):
        _fetch_rules(ws)
    if not ws.is_quick_to_index():
        background.start_worker(ws.git.root, ws.folder)
        return Reply(_INDEXING, notice=_INDEXING)
    if kind == "prompt":
        return _at_prompt(ws, session)
    if kind == "start":
        session.state.forget(session.event.kept)
    if kind != "subagent":
        background.pick_up(ws, session.id)
    return at_start(ws, session) if kind in session.host.carries else Reply()


def _fetch_rules(ws: Workspace) -> None:
    from gitlearn.workflows import refresh

    refresh.fetch_for_session(ws)


def at_start(ws: Workspace, session: Session, triggered: Sequence[str] = ()) -> Reply:
    made = _Delivery(ws, session, "opening")
    if session.event.kind == "resume" and session.state.context.given:
        # It has its opening, but the team may have added to the core since.
        made.chosen.take_core()
    else:
        earlier = _work_in_hand(session)
        earlier = list(dict.fromkeys([*triggered, *(earlier or [])])) if triggered else earlier
        deliver.at_start(made.chosen, made.events, made.spare, earlier)
    text = made.finish("later", [])
    notices = []
    if made.rules.pending and not session.event.subagent:
        waiting = count(made.rules.pending, "proposed change")
        notices.append(f"gitlearn has {waiting} awaiting `gitlearn review`.")
        text = f"{text}\n{notices[-1]}".lstrip()
    return Reply(text, notice="\n".join(notices))


def _work_in_hand(session: Session) -> list[str] | None:
    """What prompts and tool calls have brought, the latest first. None if a prompt is to come."""
    state = session.state
    if not (state.in_hand or state.context.had_task or session.event.subagent):
        return None
    return list(reversed(state.in_hand))


def _at_prompt(ws: Workspace, session: Session) -> Reply:
    task = session.event.prompt.strip()
    earlier = session.state.context.deliveries
    if not earlier:
        background.pick_up(ws, session.id)
    session.state.add("prompt")
    paths = _named(session, task)
    is_task = bool(paths) or says_something(task)
    if not is_task and not earlier:
        return at_start(ws, session)
    # After a compaction in mid-turn the opening is spent, and a prompt has a budget of its own.
    is_first = is_task and not session.state.context.had_task
    made = _Delivery(ws, session, "opening" if is_first or not earlier else "prompt")
    made.chosen.paths = paths + (_folder(session) if is_first else [])
    decisions = deliver.for_task(
        made.chosen,
        made.events,
        task if is_task else None,
        session.id,
        None,
        hooked=True,
        fill=is_first or not earlier,
    )
    rest = None if is_first else "not-relevant"
    return Reply(made.finish(rest, [decision.id for decision in decisions], task=is_task))


def at_action(ws: Workspace, session: Session, action: Action, reasons: dict[str, str]) -> Reply:
    made = _Delivery(ws, session, "tools")
    made.chosen.paths = action.paths
    deliver.for_action(made.chosen, reasons, action.text)
    return Reply(made.finish(None, []))


def _folder(session: Session) -> list[str]:
    folder = session.repo.relative(session.event.directory, ".")
    return [f"{folder}/"] if folder else []


def _named(session: Session, task: str) -> list[str]:
    """The files and folders that a prompt mentions, be they there yet or not."""
    words = [word.rstrip(".") for word in re.findall(r"[\w./\\-]+", task[:5000])]
    likely = [
        word for word in words if re.search(r"\w/|\w\w\.[a-z]\w*$", word) and "//" not in word
    ]
    found = []
    for word in likely[:MAX_NAMED_PATHS]:
        for base in dict.fromkeys([session.event.directory, session.repo.root]):
            if path := session.repo.relative(base, word):
                found.append(path + "/" * os.path.isdir(os.path.join(session.repo.root, path)))
    return found
