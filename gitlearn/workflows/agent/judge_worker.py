"""Judging one turn, in the process that the stop started and may not wait for."""

from __future__ import annotations

import io
import json
import os
from functools import partial
from pathlib import Path
from typing import Any

from gitlearn.adapters import transcripts
from gitlearn.core.errors import GitlearnError
from gitlearn.core.judge.questions import Question, questions
from gitlearn.core.judge.work import FileChange, Step, Turn, Work
from gitlearn.core.transcript import Transcript
from gitlearn.stores.learnings import accepted
from gitlearn.stores.local import failures, judged, pauses
from gitlearn.stores.local.judged import Finding
from gitlearn.stores.workspace import Workspace, within
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.agent import record
from gitlearn.workflows.enforce import judge

# Nobody agreed to this turn's cost, as they do by typing `check --judge`.
MAX_CALLS = 20
_TRANSCRIPT_END_BYTES = 2**17


def main(root: str, request: str | bytes) -> None:
    """Leave the answer for the stop, or for the next prompt."""
    within(root, lambda ws: run(ws, json.loads(request)), lambda note: None)


def run(ws: Workspace, request: dict[str, Any]) -> None:
    findings: list[Finding] = []
    try:
        failure = _judge_turn(ws, request, findings)
    except GitlearnError as error:
        failure = error.message
    except Exception as error:  # nobody is there to see a traceback
        failure = f"{type(error).__name__}: {error}"
    if failure:
        failures.add(ws.folder, judged.FAILURE, failure)
    else:
        failures.clear(ws.folder, judged.FAILURE)
    judged.put_answer(ws.folder, request["job"], findings, failure)


def _judge_turn(ws: Workspace, request: dict[str, Any], findings: list[Finding]) -> str | None:
    """Adds to `findings`, and returns why some of the work was not judged."""
    words, file_rows, step_rows, last_message = request["turn"]
    files = [record.Changed(*row) for row in file_rows]
    session = _transcript(request["transcript"])
    origin = session.origin._replace(host=request["host"])
    # Some hosts' hooks give no last message, and a repository that was only visited has no request.
    words = words or _last_said(session, "person")
    last_message = last_message or _last_said(session, "agent")
    turn = Turn(words, _steps(step_rows), last_message, request["earlier"])

    failure = None
    for root in dict.fromkeys(file.root for file in files):
        changes = _changes([file for file in files if file.root == root])
        # Each worktree has its own branch, and may have its own rules.
        if root == ws.git.root:
            asked = _questions(ws, changes, turn, request["agent"])
        else:
            ask_there = partial(_questions, changes=changes, turn=turn, agent=request["agent"])
            asked = within(root, ask_there, ws.note)
        if not asked:
            continue
        answers = judge.ask(ws, models.require(ws, None, origin=origin), asked, max_calls=MAX_CALLS)
        failure = failure or answers.failure
        for rule, path, line, quote, why in answers.together:
            about = (rule.id, rule.text, rule.is_personal, root, list(origin))
            findings.append(Finding(*about, path, line, quote, why))
    unread = [f"{path} was left out: {why}" for path, why in judge.unread_files(ws).items()]
    return failure or " ".join(unread) or None


def _questions(
    ws: Workspace, changes: list[FileChange], turn: Turn, agent: str | None
) -> list[Question]:
    changes = judge.written_by_hand(ws, changes)
    if not changes:
        return []
    branch = ws.paths.branch()
    paths = [change.path for change in changes]
    rules = judge.rules_in_scope(ws, accepted.rules(ws, agent=agent), paths, branch)
    paused = pauses.load(ws.folder)
    rules = [rule for rule in rules if not pauses.covers(paused, rule.id)]
    return questions(rules, Work(changes, turn, branch))


def _transcript(path: str | None) -> Transcript:
    """Only the transcript says which provider has seen the session."""
    if not (path and transcripts.exists(path)):
        return Transcript()
    if not path.endswith(".jsonl") or os.path.getsize(path) < 4 * _TRANSCRIPT_END_BYTES:
        return transcripts.read_transcript(Path(path))
    # Its header and its latest turns are enough, so a long session is no slower to judge.
    with open(path, "rb") as file:
        start = b"".join(file.readlines(_TRANSCRIPT_END_BYTES))
        file.seek(-_TRANSCRIPT_END_BYTES, os.SEEK_END)
        end = file.read().partition(b"\n")[2]
    return transcripts.read_stream(io.BytesIO(start + end), path)


def _last_said(session: Transcript, role: str) -> str:
    return next((turn.text for turn in reversed(session.turns) if turn.role == role), "")


def _changes(files: list[record.Changed]) -> list[FileChange]:
    changes = []
    for file in files:
        # The judge blames the agent, so it gets only what is surely the agent's.
        if not file.is_sure:
            continue
        if file.is_deleted:
            changes.append(FileChange(file.path, file.before or "", None))
        elif file.after is not None:
            changes.append(FileChange(file.path, file.before or None, file.after))
    return changes


def _steps(rows: list[Any]) -> list[Step]:
    shown = []
    for step in map(record.Step._make, rows):
        if step.command:
            shown.append(Step(step.command, step.status, step.output))
        elif step.status != "failed":
            shown += [Step(edited=path) for path in step.paths]
    return shown
