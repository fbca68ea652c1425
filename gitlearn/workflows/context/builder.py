"""Choosing what an agent is given. This runs before every prompt, so it imports little."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitlearn.adapters.git import worktree
from gitlearn.adapters.git.objects import pathspecs
from gitlearn.core import prompt
from gitlearn.core.layout import may_matter
from gitlearn.core.model import Learning
from gitlearn.core.text import count
from gitlearn.core.tokens import estimate
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace

if TYPE_CHECKING:
    from gitlearn.stores.ledger.decisions import Decision
    from gitlearn.workflows.context.selection import Omission, Reason


@dataclass
class Context:
    text: str
    tokens: int
    core: list[Learning]
    patterns: list[Learning]
    decisions: list[Decision]
    omitted: list[Omission]
    pending: int
    # Filled only on request: why each learning was given or left out.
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
    given: Collection[str] = (),
    characters: int | None = None,
    check_edits: bool = True,
) -> Context:
    """What a session's start, that task and reading those paths would give, within one budget.

    `given` holds ids that the agent has already; `characters` is a host's own limit.
    """
    # In a large store this takes as long as all the rest, imports included, so it runs beside it.
    status = worktree.start_status(ws.git, pathspecs([".gitlearn"])) if check_edits else None
    from gitlearn.stores.learnings import in_force
    from gitlearn.workflows.context import deliver
    from gitlearn.workflows.context.selection import Selection

    try:
        found = ws.agent(agent)
        if found and not found.apply:
            ws.note(f"`apply` is off in {found.file}, so this agent is given nothing.")
            return Context("", 0, [], [], [], [], 0, [])
        events = Events(ws, quick=True)
        rules = in_force.load(ws, events, found)
        budget = ws.config.budget if budget is None else budget
        chosen = Selection(ws, rules, found, budget, characters, given)
        chosen.keep_in_scope([worktree.file_or_folder(ws.git, path) for path in paths])
        task = (task or "").strip() or None
        decisions = deliver.for_task(chosen, events, task, run, semantic, hooked=False)
        text = chosen.with_caveat(prompt.assemble(*chosen.bullets))
        if not dry_run and (text or task):
            deliver.record(chosen, list(chosen.why), text, run, task=task is not None)
    finally:
        dirty = worktree.finish_status(ws.git, status) if status else {}
    if check_edits:
        _note_edits(ws, chosen.snapshot, chosen.locations, dirty)
    return Context(
        text,
        estimate(text),
        chosen.core,
        chosen.patterns,
        decisions,
        chosen.omitted(),
        rules.pending,
        deliver.explanation(chosen) if explain else [],
    )


def _note_edits(
    ws: Workspace, snapshot: Snapshot, locations: list[str], dirty: dict[str, str]
) -> None:
    if elsewhere := [place for place in locations if not place.startswith(".gitlearn/")]:
        dirty |= worktree.status(ws.git, pathspecs(elsewhere))
    layout = snapshot.layout
    edited = [
        p for p in dirty if may_matter(p) and (p in locations or layout.location_of(p) in locations)
    ]
    if edited:
        ws.note(
            f"Uncommitted edits in {count(len(edited), 'file')} were ignored: "
            "see `gitlearn review` and `git status`."
        )
