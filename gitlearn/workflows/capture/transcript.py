"""Capturing from a run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from gitlearn.adapters.models.llm import Model
from gitlearn.core.detect.command_fixes import error_fixes
from gitlearn.core.detect.corrections import corrections
from gitlearn.core.model import Draft, ProposalNote
from gitlearn.core.text import count
from gitlearn.core.transcript import Transcript, Turn
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import READ
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.capture import excerpts, extraction, recurring
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import Captured, propose
from gitlearn.workflows.capture.skipped_steps import propose_with_steps
from gitlearn.workflows.record import cite_mentions

MAX_MARKS = 1000


class Bookmark:
    """How far this clone has read a run, by the keys of the turns at which it stopped.

    A model has a bookmark of its own, so that it can still read what only the wording rules have.
    """

    def __init__(self, ws: Workspace, run: Transcript, by_model: bool) -> None:
        self._folder, self._turns = ws.folder, run.turns
        name = run.id or run.turns[0].key
        self._names = [f"model:{name}", name] if by_model else [name]
        self.start, _ = self._find(self._names[0])
        # Runs with no id may open alike, so a name comes from the whole of the first reading.
        self.run_id = run.id or self._find(name)[1] or f"t-{run.turns[-1].key[:10]}"

    def _marks(self, name: str) -> dict[str, str]:
        return READ.get(self._folder, name) or {}

    def _find(self, name: str) -> tuple[int, str | None]:
        """Where to go on, and the id under which the run was read."""
        marks = self._marks(name)
        read = [position for position, turn in enumerate(self._turns) if turn.key in marks]
        if not read:
            return 0, None
        return read[-1] + 1, marks[self._turns[read[-1]].key]

    def move_to(self, end: int) -> None:
        # The last turn of a growing file may yet change, so the one before it is marked too.
        new = {turn.key: self.run_id for turn in self._turns[:end][-2:]}
        for name in self._names:
            marks = dict(list((self._marks(name) | new).items())[-MAX_MARKS:])
            with suppress(OSError):
                READ.put(self._folder, name, marks)


def capture_run(
    ws: Workspace,
    run: Transcript,
    options: Options,
    *,
    model: str | None = None,
    people: bool = True,
) -> Captured:
    """Without `people`, nothing in the run is taken for a person's words."""
    if run.broken_lines:
        ws.note(f"Skipped {count(run.broken_lines, 'broken line')} of the transcript.")
    if not run.turns:
        ws.note("The transcript holds no conversation, and so no person's turn.")
        return Captured()
    if people and not run.has_people:
        ws.note("The transcript holds no person's turn, so it has no correction.")
    chosen = models.choose(ws, model, ws.agent(options.agent), origin=run.origin)
    return learn(ws, run, options, chosen, people=people)


def unread_batches(ws: Workspace, run: Transcript) -> list[excerpts.Batch]:
    """One for each call that a model would need."""
    if not run.turns:
        return []
    start = Bookmark(ws, run, by_model=True).start
    return excerpts.batches(run.turns, start) if start < len(run.turns) else []


def learn(
    ws: Workspace, run: Transcript, options: Options, model: Model | None, *, people: bool = True
) -> Captured:
    """Learn from the part of a run that has not been read before."""
    bookmark = Bookmark(ws, run, by_model=model is not None)
    if bookmark.start == len(run.turns):
        ws.note("All of this transcript has been read before.")
        return Captured()
    options = options._replace(run=options.run or bookmark.run_id)
    agent = ws.agent(options.agent)
    is_real = not (options.dry_run or options.no_commit)
    if is_real:
        said = [turn.text for turn in run.turns[bookmark.start :] if turn.role == "agent"]
        ran = [turn.command for turn in run.turns if turn.command]
        cite_mentions(ws, "\n".join(said), options.run, ran)
    if agent and not agent.capture:
        ws.note(f"Capture is off in {agent.file}: set `learning: true` there to turn it on.")
        return Captured()
    result = Captured()
    if is_real:
        drafts = recurring.drafts_from(ws, run.turns, options.run or "")
        if drafts:
            result.absorb(propose(ws, drafts, options))
    if model:
        readings = _by_model(ws, run.turns, bookmark.start, people, model, options)
    else:
        readings = _by_wording(ws, run.turns, bookmark.start, people, options)
    for end, captured in readings:
        result.absorb(captured)
        if not options.dry_run:
            bookmark.move_to(end)
    return result


def _by_wording(
    ws: Workspace, turns: Sequence[Turn], start: int, people: bool, options: Options
) -> Iterator[tuple[int, Captured]]:
    positions = {turn.key: position for position, turn in enumerate(turns)}

    def stated(turn: Turn, draft: Draft) -> Draft:
        if not people:
            return replace(draft, source="auto", confidence=None)
        return replace(
            draft, note=ProposalNote(excerpts.actions_before(turns, positions[turn.key]))
        )

    found = [(turn, stated(turn, draft)) for turn, draft in corrections(turns)] + error_fixes(turns)
    drafts = [draft for turn, draft in found if positions[turn.key] >= start]
    yield len(turns), propose(ws, drafts, options) if drafts else Captured()


def _by_model(
    ws: Workspace, turns: list[Turn], start: int, people: bool, model: Model, options: Options
) -> Iterator[tuple[int, Captured]]:
    """Each batch is proposed before the next is sent, so that a failure loses none."""
    if not people:
        turns = [replace(turn, role="agent") if turn.role == "person" else turn for turn in turns]
    extractor = extraction.Extractor(ws, ws.agent(options.agent), turns)
    for batch in excerpts.batches(turns, start):
        request = extractor.request(batch)
        claims = model.ask(extraction.SYSTEM, request, extraction.claims_in, extraction.SCHEMA)
        drafts, skipped = extractor.drafts(batch, claims, model.label)
        captured = propose_with_steps(ws, drafts, options)
        captured.skipped += skipped
        yield batch.end, captured
    failures.clear(ws.folder, models.FAILURE)
