"""Capturing from a run."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gitlearn.core.corrections import corrections
from gitlearn.core.fixes import error_fixes
from gitlearn.core.layout import Agent
from gitlearn.core.model import Draft, Learning
from gitlearn.core.run import Run, Turn, strip_guidelines
from gitlearn.core.text import count
from gitlearn.stores import jobs, search
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.capture import (
    INSTRUCTION_FILES,
    Captured,
    Options,
    Skipped,
    instructions_in,
    propose,
)
from gitlearn.workflows.extract import evaluation
from gitlearn.workflows.extract import model as models
from gitlearn.workflows.lifecycle.record import cite_mentions

NEAREST = 15


def capture_run(
    ws: Workspace,
    run: Run,
    options: Options,
    *,
    model: str | None = None,
    frugal: bool = False,
    people: bool = True,
) -> Captured:
    """Learn from the part of a run that has not been read before.

    With `frugal` a model is asked only if something failed or was corrected. Without `people`,
    nothing in the run is taken for a person's words.
    """
    if run.broken_lines:
        ws.note(f"Skipped {count(run.broken_lines, 'broken line')} of the transcript.")
    if not run.turns:
        ws.note("The transcript holds no conversation.")
        return Captured()
    name = run.id or run.turns[0].key
    options = options._replace(run=options.run or run.id or f"t-{name[:10]}")
    marks = jobs.get(ws.folder, "read", name) or []
    start = max((place + 1 for place, turn in enumerate(run.turns) if turn.key in marks), default=0)
    if start == len(run.turns):
        ws.note("All of this transcript has been read before.")
        return Captured()

    agent = ws.agent(options.agent)
    new = run.turns[start:]
    keeps_count = not (options.dry_run or options.no_commit)
    if keeps_count:
        cite_mentions(ws, "\n".join(turn.text for turn in new if turn.role == "agent"), options.run)
    if agent and not agent.capture:
        ws.note(f"Capture is off in {agent.file}: set `learning: true` there to turn it on.")
        return Captured()

    skipped: list[Skipped] = []
    if chosen := models.choose(ws, model, agent):
        # A fix may come just after the failure that the last reading ended on.
        recent = [turn for turn in run.turns[max(0, start - 3) : start] if turn.failed]
        turns = [
            turn if people or turn.role != "person" else replace(turn, role="agent")
            for turn in recent + new
        ]
        drafts: list[Draft] = []
        if not frugal or any(map(evaluation.is_telling, turns)):
            drafts, skipped = evaluation.evaluate(chosen, turns, *_background(ws, agent, turns))
    else:
        drafts = _plain_lessons(run.turns, new, people)
    result = propose(ws, drafts, options) if drafts else Captured()
    result.skipped += skipped
    if not options.dry_run:
        with suppress(OSError):
            # The last turn of a growing file may yet change, so the one before it is marked too.
            jobs.put(ws.folder, "read", name, marks[-200:] + [turn.key for turn in run.turns[-2:]])
    return result


def _plain_lessons(turns: Sequence[Turn], new: Sequence[Turn], people: bool) -> list[Draft]:
    unread = {turn.key for turn in new}
    found = [draft for turn, draft in corrections(turns) + error_fixes(turns) if turn.key in unread]
    return found if people else [replace(draft, source="auto") for draft in found]


def _background(
    ws: Workspace, agent: Agent | None, turns: Sequence[Turn]
) -> tuple[str, list[Learning], str | None]:
    """The agent's instructions in full: given only a part, a model rediscovers the rest."""
    names = [*filter(None, [agent and agent.file]), *INSTRUCTION_FILES]
    instructions = "\n\n".join(
        filter(None, (strip_guidelines(instructions_in(ws, n)) for n in names))
    )
    snapshot = ws.trusted(agent)
    telling = [turn for turn in turns if evaluation.is_telling(turn)] or turns
    query = " ".join(f"{turn.command or ''} {turn.text[:500]}" for turn in telling[-40:])
    numbers = search.shortlist(ws.db, query, snapshot.mask(snapshot.layout.seen_by(agent)), NEAREST)
    return instructions, snapshot.load(numbers), (agent and agent.criteria) or ws.config.criteria
