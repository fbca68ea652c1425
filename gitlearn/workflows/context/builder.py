"""`context`: what the hook would give for a task, as one text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitlearn.adapters.git import worktree
from gitlearn.adapters.git.objects import pathspecs
from gitlearn.core import prompt
from gitlearn.core.layout import Agent, may_matter
from gitlearn.core.model import Learning
from gitlearn.core.text import count
from gitlearn.core.tokens import estimate
from gitlearn.stores import git_answers
from gitlearn.stores.learnings import in_force
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.session import SessionState
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.context.deliver import count_as_applied, deliver
from gitlearn.workflows.context.reasons import Omission, Reason
from gitlearn.workflows.context.request import Request
from gitlearn.workflows.context.selection import GivenRule, Selection

if TYPE_CHECKING:
    from gitlearn.stores.ledger.decisions import Decision


@dataclass
class Context:
    text: str
    tokens: int
    core: list[Learning]
    patterns: list[Learning]
    decisions: list[Decision]
    omitted: list[Omission]
    pending: int
    # Filled only on request: why each rule was given or left out.
    explanation: list[Reason]


def context(
    ws: Workspace,
    task: str | None = None,
    *,
    paths: Sequence[str] = (),
    agent: str | None = None,
    run: str | None = None,
    budget: int | None = None,
    semantic: bool | None = None,
    explain: bool = False,
    dry_run: bool = False,
) -> Context:
    """Run a session's start and first prompt, and fill what room they leave."""
    git_answers.restore_or_keep(ws)
    found = ws.agent(agent)
    if found and not found.apply:
        ws.note(f"`apply` is off in {found.file}, so this agent is given nothing.")
        return Context("", 0, [], [], [], [], 0, [])
    request = Request(
        "start",
        found,
        task=(task or "").strip(),
        paths=[worktree.file_or_folder(ws.git, path) for path in paths],
        only_in_scope=bool(paths),
        directory=ws.git.start,
        budget=budget,
        semantic=semantic,
        run=run,
        counts=False,
    )
    state = SessionState()
    with _warning_of_edits(ws, found):
        events = Events(ws, quick=True)
        rules = in_force.load(ws, events, found)
        start = deliver(ws, request, state, events, rules)
        for_task = deliver(ws, request._replace(step="prompt"), state, events, rules)
        spare = deliver(ws, request._replace(step="spare"), state, events, rules)

    # The core, then what the task called for, then the rest.
    given = [*for_task.rules, *start.rules, *spare.rules]
    given.sort(key=lambda rule: (rule.is_personal, not rule.is_core))
    page = prompt.Page(caveat=ws.trust.caveat)
    bullets = [rule.bullet for rule in given]
    text = page.text(for_task.selection.page.sections | {prompt.RULES: bullets})
    if not dry_run and (text or request.task):
        count_as_applied(ws, run, given, text, bool(request.task), for_task.selection.relevant)

    last = spare.selection
    core = last.snapshot.load(rule.number for rule in given if rule.is_core)
    patterns = last.snapshot.load(rule.number for rule in given if not rule.is_core)
    return Context(
        text,
        estimate(text),
        core,
        patterns,
        for_task.decisions,
        [Omission(**omission) for omission in last.omitted()],
        spare.pending,
        _explanation(given, last) if explain else [],
    )


@contextmanager
def _warning_of_edits(ws: Workspace, agent: Agent | None) -> Iterator[None]:
    """In a large store git takes a while to find uncommitted rule files, so it looks meanwhile."""
    layout = ws.trusted(agent).layout
    locations = layout.seen_by(agent)
    in_repository = [location for location in locations if not location.startswith("/")]
    finish = worktree.start_status(ws.git, pathspecs(in_repository))
    try:
        yield
    finally:
        changed = finish()
    edited = []
    for path in filter(may_matter, changed):
        if path in locations or layout.location_of(path) in locations:
            edited.append(path)
    if edited:
        ws.note(
            f"Uncommitted edits in {count(len(edited), 'file')} were ignored: "
            "see `gitlearn review` and `git status`."
        )


def _explanation(given: list[GivenRule], last: Selection) -> list[Reason]:
    titles = {rule.id: rule.title for rule in last.snapshot.learnings}
    reasons = [Reason(rule.id, True, rule.why, titles[rule.id]) for rule in given]
    for omission in last.omitted(listed=len(last.pool)):
        why = omission["reason"]
        for id in omission["ids"]:
            reasons.append(Reason(id, False, why, "" if why == "secret" else titles[id]))
    return reasons
