"""Choosing what an agent is given. This runs before every prompt, so it imports little."""

from __future__ import annotations

import json
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitlearn.adapters.git import worktree
from gitlearn.adapters.git.objects import pathspecs
from gitlearn.core import prompt
from gitlearn.core.events import applied
from gitlearn.core.layout import may_matter
from gitlearn.core.model import Learning
from gitlearn.core.text import count
from gitlearn.core.tokens import estimate
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.ledger import ledger
from gitlearn.stores.ledger.decisions import any_logged
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace

if TYPE_CHECKING:
    from gitlearn.stores.ledger.decisions import Decision
    from gitlearn.workflows.context.selection import Omission, Reason, Selection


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
    """`given` holds ids that the session has already; `characters` is a host's own limit."""
    # In a large store this takes as long as all the rest, imports included, so it runs beside it.
    status = worktree.start_status(ws.git, pathspecs([".gitlearn"])) if check_edits else None
    from gitlearn.workflows.context.selection import Selection

    try:
        found = ws.agent(agent)
        if found and not found.apply:
            ws.note(f"`apply` is off in {found.file}, so this agent is given nothing.")
            return Context("", 0, [], [], [], [], 0, [])
        snapshot = ws.trusted(found)
        locations = snapshot.layout.seen_by(found)
        chosen = Selection(ws, snapshot, locations, budget, characters, given, explain)
        chosen.keep_in_scope([_from_root(ws, path) for path in paths])
        task = (task or "").strip() or None
        result = _fill(ws, chosen, task, run, semantic)
        if not dry_run and (result.text or task):
            _record(ws, result, run, task, chosen.relevant)
    finally:
        dirty = worktree.finish_status(ws.git, status) if status else {}
    _note_damage(ws, snapshot, locations)
    if check_edits:
        _note_edits(ws, snapshot, locations, dirty)
    return result


def _fill(
    ws: Workspace, chosen: Selection, task: str | None, run: str | None, semantic: bool | None
) -> Context:
    events = Events(ws, quick=True)
    pending, muted = _queue(ws, events)
    chosen.leave_out_muted(muted)
    chosen.fill_core()
    chosen.fill_patterns(task, semantic)
    decisions: list[Decision] = []
    if ws.config.decisions != "none" and any_logged(events):
        from gitlearn.workflows.context.recall import recall

        decisions = recall(ws, events, chosen, task, run, semantic)
    text = prompt.assemble(*chosen.bullets)
    return Context(
        text,
        estimate(text),
        chosen.core,
        chosen.patterns,
        decisions,
        chosen.omitted,
        pending,
        chosen.reasons,
    )


def _from_root(ws: Workspace, path: str) -> str:
    inside = worktree.relative(ws.git, path)
    is_folder = path.endswith("/") or os.path.isdir(os.path.join(ws.git.root, inside))
    return inside + "/" if is_folder and inside else inside


def _queue(ws: Workspace, events: Events) -> tuple[int, list[str]]:
    """How many changes are pending, and the ids that this clone has retired."""
    tips = [
        ref.commit for name, ref in ws.refs.items() if name.startswith("refs/gitlearn/proposals/")
    ]
    if not tips:
        return 0, []

    def compute() -> tuple[int, list[str]]:
        from gitlearn.stores.learnings.queue import waiting

        items = waiting(ws, events)
        return sum(item.state == "pending" for item in items), [i.id for i in items if i.mutes]

    key = json.dumps([ws.trust.commit, events.verdict_count(), tips])
    pending, muted = ws.db.memo("queue", key, compute)
    return pending, muted


def _record(
    ws: Workspace, result: Context, run: str | None, task: str | None, relevant: bool
) -> None:
    ids = [learning.id for learning in result.core + result.patterns]
    event = applied(ids, tokens=result.tokens, task=task is not None, relevant=relevant, run=run)
    # A sandbox with a read-only .git must still get its rules; only a count is lost.
    with suppress(OSError):
        ledger.record(ws, [event])


def _note_damage(ws: Workspace, snapshot: Snapshot, locations: list[str]) -> None:
    damaged = [path for path in snapshot.damaged if snapshot.layout.location_of(path) in locations]
    if damaged:
        more = f" and {count(len(damaged) - 1, 'more file')}" if damaged[1:] else ""
        ws.note(f"Rules may be missing: `gitlearn lint` finds errors in {damaged[0]}{more}.")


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
