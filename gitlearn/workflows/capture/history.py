"""Drawing rules from the sessions that agents had in this repository before gitlearn was there."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from gitlearn.adapters.models.llm import Model
from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import count
from gitlearn.core.transcript import Transcript
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local import failures, recent_commands
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.capture import transcript
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.capture.propose import Captured
from gitlearn.workflows.past_sessions import past_sessions, read_each


@dataclass
class History(Captured):
    sessions: int = 0
    # For each proposed rule, in how many other sessions it came up.
    repeats: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Estimate:
    sessions: int
    calls: int
    models: list[str]


def _unread(ws: Workspace, model: str | None) -> Iterator[tuple[Transcript, Model | None]]:
    for run in read_each(ws, past_sessions(ws)):
        try:
            chosen = models.choose(ws, model, origin=run.origin)
        except GitlearnError as error:
            if error.code != "model":
                raise
            ws.note(f"{error.message} Such sessions are read without a model.")
            chosen = None
        if transcript.Bookmark(ws, run, by_model=bool(chosen)).start < len(run.turns):
            yield run, chosen


def estimate(ws: Workspace, model: str | None) -> Estimate:
    sessions, calls, labels = 0, 0, set()
    # What cannot be read is said once, when the sessions are captured from.
    with ws.collecting_notes():
        for run, chosen in _unread(ws, model):
            sessions += 1
            if chosen:
                calls += len(transcript.unread_batches(ws, run))
                labels.add(chosen.label)
    return Estimate(sessions, calls, sorted(labels))


def capture_history(
    ws: Workspace,
    options: Options,
    *,
    model: str | None = None,
    progress: Callable[[int], None] = lambda done: None,
) -> History:
    """Each session is bookmarked as it is read, so running it again goes on from there."""
    result = History()
    for run, chosen in _unread(ws, model):
        try:
            result.absorb(transcript.learn(ws, run, options._replace(run=None), chosen))
        except GitlearnError as error:
            done = f"It had read {count(result.sessions, 'session')}: run it again to go on."
            raise GitlearnError(error.code, f"{error.message} {done}") from None
        if not options.dry_run:
            recent_commands.add(ws.folder, (turn.command for turn in run.turns if turn.command))
        if chosen and not options.dry_run:
            failures.clear(ws.folder, models.LEFT_UNREAD)
        result.sessions += 1
        progress(result.sessions)
    again = Events(ws).runs_with(("repeated", "corrected"))
    result.proposed.sort(key=lambda learning: -again[learning.id])
    result.repeats = {learning.id: again[learning.id] for learning in result.proposed}
    return result
