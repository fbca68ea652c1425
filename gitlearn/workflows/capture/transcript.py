"""Capturing from a run."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from gitlearn.adapters.models.llm import Model
from gitlearn.core.detect.command_fixes import error_fixes
from gitlearn.core.detect.corrections import corrections
from gitlearn.core.layout import Agent
from gitlearn.core.model import Draft, Learning
from gitlearn.core.text import count
from gitlearn.core.transcript import Run, Turn, strip_guidelines
from gitlearn.stores import hook_state
from gitlearn.stores.index import search
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.capture import ask_model
from gitlearn.workflows.capture.admission import Options, Skipped, instructions_of
from gitlearn.workflows.capture.propose import Captured, propose
from gitlearn.workflows.record import cite_mentions

NEAREST = 15
# A fix may come this many turns after a failure that the last reading ended on.
LOOK_BACK = 3
MAX_MARKS = 1000


class _Bookmark:
    """How far this clone has read a run, by the keys of the turns at which it stopped."""

    def __init__(self, ws: Workspace, run: Run) -> None:
        self._folder, self._turns = ws.folder, run.turns
        self._name = run.id or run.turns[0].key
        self._marks: dict[str, str] = hook_state.get(ws.folder, "read", self._name) or {}
        read = [place for place, turn in enumerate(run.turns) if turn.key in self._marks]
        self.start = read[-1] + 1 if read else 0
        # Runs with no id may open alike, so a name comes from the whole of the first reading.
        earlier = self._marks[run.turns[read[-1]].key] if read else None
        self.run_id = run.id or earlier or f"t-{run.turns[-1].key[:10]}"

    def move_to_end(self) -> None:
        # The last turn of a growing file may yet change, so the one before it is marked too.
        marks = self._marks | {turn.key: self.run_id for turn in self._turns[-2:]}
        with suppress(OSError):
            hook_state.put(self._folder, "read", self._name, dict(list(marks.items())[-MAX_MARKS:]))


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
    bookmark = _Bookmark(ws, run)
    if bookmark.start == len(run.turns):
        ws.note("All of this transcript has been read before.")
        return Captured()

    options = options._replace(run=options.run or bookmark.run_id)
    agent = ws.agent(options.agent)
    if not (options.dry_run or options.no_commit):
        said = [turn.text for turn in run.turns[bookmark.start :] if turn.role == "agent"]
        ran = [turn.command for turn in run.turns if turn.command]
        cite_mentions(ws, "\n".join(said), options.run, ran)
    if agent and not agent.capture:
        ws.note(f"Capture is off in {agent.file}: set `learning: true` there to turn it on.")
        return Captured()

    if chosen := models.choose(ws, model, agent):
        turns = _to_evaluate(run.turns, bookmark.start, people)
        worth_asking = not frugal or any(map(ask_model.is_telling, turns))
        drafts, skipped = _evaluate(ws, chosen, agent, turns) if worth_asking else ([], [])
    else:
        drafts, skipped = _plain_lessons(run.turns, bookmark.start, people), []
    result = propose(ws, drafts, options) if drafts else Captured()
    result.skipped += skipped
    if not options.dry_run:
        bookmark.move_to_end()
    return result


def _plain_lessons(turns: Sequence[Turn], start: int, people: bool) -> list[Draft]:
    unread = {turn.key for turn in turns[start:]}
    stated = corrections(turns)
    if not people:
        stated = [(turn, replace(draft, source="auto", confidence=None)) for turn, draft in stated]
    return [draft for turn, draft in stated + error_fixes(turns) if turn.key in unread]


def _to_evaluate(turns: list[Turn], start: int, people: bool) -> list[Turn]:
    failures = [turn for turn in turns[max(0, start - LOOK_BACK) : start] if turn.failed]
    return [
        replace(turn, role="agent") if turn.role == "person" and not people else turn
        for turn in failures + turns[start:]
    ]


def _evaluate(
    ws: Workspace, model: Model, agent: Agent | None, turns: Sequence[Turn]
) -> tuple[list[Draft], list[Skipped]]:
    instructions, nearest = _instructions(ws, agent), _nearest(ws, agent, turns)
    return ask_model.evaluate(model, turns, instructions, nearest, models.criteria(ws, agent))


def _instructions(ws: Workspace, agent: Agent | None) -> str:
    """In full: given only a part, a model rediscovers the rest."""
    texts = map(strip_guidelines, instructions_of(ws, agent).values())
    return "\n\n".join(dict.fromkeys(filter(None, texts)))


def _nearest(ws: Workspace, agent: Agent | None, turns: Sequence[Turn]) -> list[Learning]:
    telling = [turn for turn in turns if ask_model.is_telling(turn)] or turns
    query = " ".join(f"{turn.command or ''} {turn.text[:500]}" for turn in telling[-40:])
    snapshot = ws.trusted(agent)
    seen = snapshot.mask(snapshot.layout.seen_by(agent))
    return snapshot.load(search.shortlist(ws.db, query, seen, NEAREST))
