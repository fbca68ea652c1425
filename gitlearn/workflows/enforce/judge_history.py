"""`check --judge --history`: which rules did agents break in past sessions?"""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from gitlearn.adapters.git import worktree
from gitlearn.adapters.hosts import tools
from gitlearn.adapters.models.llm import Model
from gitlearn.core import transcript
from gitlearn.core.errors import GitlearnError
from gitlearn.core.hook_event import HookEvent
from gitlearn.core.judge.questions import Question, questions
from gitlearn.core.judge.replies import Judged
from gitlearn.core.judge.work import FileChange, Step, Turn, Work
from gitlearn.core.model import Learning
from gitlearn.core.triggers import advice
from gitlearn.stores.learnings import accepted
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.ledger.usage import Disputes
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows.enforce import judge
from gitlearn.workflows.past_sessions import past_sessions, read_each

# A rule that agents break in over half of this many turns is probably not how the team works.
_ENOUGH_TURNS = 6


@dataclass(frozen=True)
class Example:
    session: str
    path: str | None
    quote: str
    why: str


@dataclass(frozen=True)
class BrokenRule:
    id: str
    text: str
    # In how many turns it was broken, of how many to which it applied, and in how many sessions.
    turns: int
    of_turns: int
    sessions: int
    example: Example
    # "enforce", "reword" or "drop", and how.
    advice: str
    next_step: str


@dataclass(frozen=True)
class History:
    sessions: int
    turns: int
    # The most often broken first.
    rules: list[BrokenRule]


class Cost(NamedTuple):
    sessions: int
    turns: int
    calls: int
    models: list[str]


class _PastTurn(NamedTuple):
    session: str
    model: Model
    questions: list[Question]


def judge_history(
    ws: Workspace,
    model: str | None = None,
    *,
    agree: Callable[[Cost], None] = lambda cost: None,
    progress: judge.Progress = lambda message: None,
) -> History:
    """`agree` is told the cost before any call is made, and may raise."""
    stored = accepted.rules(ws)
    turns, calls = _within_limit(ws, _past_turns(ws, stored, model))
    sessions = len({turn.session for turn in turns})
    by_model: dict[str, list[_PastTurn]] = defaultdict(list)
    for turn in turns:
        by_model[repr(turn.model)].append(turn)
    agree(Cost(sessions, len(turns), calls, sorted({turn.model.label for turn in turns})))

    broken: dict[str, list[tuple[str, Judged]]] = defaultdict(list)
    applied: dict[str, int] = defaultdict(int)
    for own in by_model.values():
        asked = [question for turn in own for question in turn.questions]
        answers = judge.ask(ws, own[0].model, asked, progress)
        if answers.failure:
            message = f"The judge could not finish. {answers.failure} Its answers so far are kept."
            raise GitlearnError("model", message)
        remaining = iter(answers.findings)
        for turn in own:
            first_findings: dict[str, Judged] = {}
            offered: set[str] = set()
            for question in turn.questions:
                offered.update(question.rules)
                for finding in next(remaining) or []:
                    first_findings.setdefault(finding.rule.id, finding)
            for id, finding in first_findings.items():
                broken[id].append((turn.session, finding))
            for id in offered:
                applied[id] += 1

    known, disputes = {rule.id: rule for rule in stored}, Disputes(Events(ws))
    rules = [_summary(found, applied[id], known.get(id), disputes) for id, found in broken.items()]
    return History(sessions, len(turns), sorted(rules, key=lambda rule: (-rule.turns, rule.id)))


def _within_limit(ws: Workspace, newest_first: Iterator[_PastTurn]) -> tuple[list[_PastTurn], int]:
    """Answered turns cost nothing, so each run reaches further back."""
    turns, calls = [], 0
    for turn in newest_first:
        needed = len(judge.unanswered(ws, turn.model, turn.questions))
        if needed > judge.MAX_CALLS:
            ws.note(f"A turn of session {turn.session} is too large to judge.")
            continue
        if calls + needed > judge.MAX_CALLS:
            ws.note("Older turns wait for the next run, which pays only for those.")
            break
        turns.append(turn)
        calls += needed
    return turns, calls


def _past_turns(ws: Workspace, stored: list[Learning], model: str | None) -> Iterator[_PastTurn]:
    """Those that changed something, the newest first."""
    refusal, is_any_judged = None, False
    for run in read_each(ws, reversed(past_sessions(ws))):
        works = [work for work in _works(ws, run.turns) if work.changes]
        if not works:
            continue
        try:
            chosen = models.require(ws, model, origin=run.origin)
        except GitlearnError as error:
            refusal = error
            ws.note(f"{error.message} Such sessions are left out.")
            continue
        is_any_judged = True
        # As at a stop: an ignored file, such as `.env`, is nobody's work to review.
        paths = [change.path for work in works for change in work.changes]
        ignored = set(worktree.ignored(ws.git, paths))
        for work in reversed(works):
            changes = [change for change in work.changes if change.path not in ignored]
            work = work._replace(changes=judge.written_by_hand(ws, changes))
            paths = [change.path for change in work.changes]
            rules = judge.rules_in_scope(ws, stored, paths, None, with_enforced=True)
            if paths and (asked := questions(rules, work)):
                yield _PastTurn(run.id or run.turns[0].key, chosen, asked)
    if refusal and not is_any_judged:
        raise GitlearnError("model", "No past session could be judged: name a model with --model.")


def _works(ws: Workspace, records: Sequence[transcript.Turn]) -> Iterator[Work]:
    """One for each request of the person's."""
    starts = [position for position, record in enumerate(records) if record.role == "person"]
    for number, start in enumerate(starts):
        end = starts[number + 1] if number + 1 < len(starts) else len(records)
        steps, changes, last_message = [], [], ""
        for record in records[start + 1 : end]:
            if record.role == "agent":
                last_message = record.text
            elif record.command:
                result = "failed" if record.failed else "passed"
                steps.append(Step(record.command, result, record.text))
            elif not record.failed:
                edits = _edits(ws, record)
                changes += edits
                steps += [Step(edited=edit.path) for edit in edits]
        earlier = [records[position].text for position in starts[:number]]
        yield Work(changes, Turn(records[start].text, steps, last_message, earlier))


def _edits(ws: Workspace, record: transcript.Turn) -> list[FileChange]:
    if not record.arguments:
        return []
    call = tools.describe(HookEvent("after-tool", "", ""), record.tool or "", record.arguments)
    changes = []
    for edit in call.edits:
        try:
            path = worktree.relative(ws.git, os.path.join(ws.git.root, edit.path))
        except GitlearnError:
            # A plan or a scratch file outside the repository is not under its rules.
            continue
        changes.append(FileChange(path, edit.old, edit.new, is_excerpt=True))
    return changes


def _summary(
    found: list[tuple[str, Judged]], of_turns: int, rule: Learning | None, disputes: Disputes
) -> BrokenRule:
    session, latest = found[0]
    example = Example(session, latest.path or None, latest.quote, latest.why)
    sessions = len({session for session, _ in found})
    is_usual = of_turns >= _ENOUGH_TURNS and 2 * len(found) > of_turns
    is_disputed = bool(disputes.if_mostly_disputed(latest.rule.id, latest.rule.text))
    kind, step = _next_step(latest.rule.id, rule, is_usual=is_usual, is_disputed=is_disputed)
    return BrokenRule(
        latest.rule.id, latest.rule.text, len(found), of_turns, sessions, example, kind, step
    )


def _next_step(
    id: str, rule: Learning | None, *, is_usual: bool, is_disputed: bool
) -> tuple[str, str]:
    """`rule` is None for a passage of an instruction file."""
    reword = f'`gitlearn edit {id} "NEW WORDS"`' if rule else f"edit {id}"
    if is_disputed:
        return "reword", f"Agents mostly dispute it, so say when it applies: {reword}."
    if rule and rule.enforce:
        return "enforce", "It is enforced: `gitlearn status` shows whether the hooks run."
    if rule and advice.enforceable(rule, triggers_describe_mistake=not rule.model):
        return "enforce", f"Enforce it: `gitlearn edit {id} --enforce once`."
    at_stop = "`git config gitlearn.judge true`"
    if is_usual:
        drop = f"`gitlearn retire {id}`" if rule else f"delete {id}"
        return "drop", f"Most turns break it. If nobody minds, drop it ({drop}); else {at_stop}."
    return "enforce", f"Have the judge hold agents to it as they finish: {at_stop}."
