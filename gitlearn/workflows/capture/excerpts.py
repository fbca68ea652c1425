"""The parts of a run that are worth a model's reading, in batches."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gitlearn.adapters.transcripts.recorder import clip
from gitlearn.core.guards.checks import redact
from gitlearn.core.transcript import Turn

BATCH_CHARACTERS = 10_000
PERSON_CHARACTERS = 4000
AGENT_CHARACTERS = 300
ACTIONS = 3
# A fix may come this many turns after a failure.
LOOK_AHEAD = 3

Shown = dict[str, Any]


@dataclass
class Batch:
    # The position of the first turn that it does not cover.
    end: int
    turns: list[Shown] = field(default_factory=list)
    failures: list[Shown] = field(default_factory=list)
    # The agent's first and last words, for a run in which no person spoke.
    agent: list[str] = field(default_factory=list)
    # For each of `turns`, the commands before it in full.
    actions: list[list[str]] = field(default_factory=list)

    @property
    def size(self) -> int:
        return _size([self.turns, self.failures, self.agent])


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False))


def _cut(text: str, limit: int) -> str:
    """Redacted before it is cut, so that no cut leaves half a secret unrecognised."""
    return clip(redact(text), limit)


def actions_before(turns: Sequence[Turn], position: int) -> list[str]:
    """The commands that the agent ran since the person's turn before this one."""
    start = next((n for n in reversed(range(position)) if turns[n].role == "person"), 0)
    return [redact(turn.command) for turn in turns[start:position] if turn.command][-20:]


def _actions_after(turns: Sequence[Turn], position: int) -> list[str]:
    """The agent's first commands after a person's turn: often the very step that it had skipped."""
    found: list[str] = []
    for turn in turns[position + 1 : position + 20]:
        if turn.role == "person":
            break
        if turn.command:
            found.append(_cut(turn.command, 80))
    return found[:2]


def _exchange(turns: Sequence[Turn], position: int, actions: list[str]) -> Shown:
    earlier = (turns[n] for n in reversed(range(position)) if turns[n].role != "tool")
    before = next(earlier, None)
    said = redact(before.text)[-AGENT_CHARACTERS:] if before and before.role == "agent" else ""
    ran = [clip(action, 80) for action in actions[-ACTIONS:]]
    return {
        "agent_ran": ran,
        "agent_said": said,
        "person": _cut(turns[position].text, PERSON_CHARACTERS),
        "agent_ran_next": _actions_after(turns, position),
    }


def _failure(turns: Sequence[Turn], position: int) -> Shown:
    then = []
    for turn in turns[position + 1 : position + 1 + 2 * LOOK_AHEAD]:
        if turn.command:
            result = "failed" if turn.failed else "ran"
            then.append(f"{result}: {_cut(turn.command, 200)}")
        elif turn.role == "agent":
            then.append(_cut(turn.text, 200))
    failed = turns[position]
    return {
        "command": _cut(failed.command or failed.tool or "", 200),
        "error": _cut(failed.text, 400),
        "then": then[:LOOK_AHEAD],
    }


def batches(turns: Sequence[Turn], start: int) -> list[Batch]:
    """Every person's turn from `start` on is in one of them. Failures get only the room left."""
    found = [Batch(len(turns))]
    for position in range(start, len(turns)):
        if turns[position].role == "person":
            actions = actions_before(turns, position)
            exchange = _exchange(turns, position, actions)
            if found[-1].turns and found[-1].size + _size(exchange) > BATCH_CHARACTERS:
                found[-1].end = position
                found.append(Batch(len(turns)))
            found[-1].turns.append(exchange)
            found[-1].actions.append(actions)
    if not found[0].turns:
        said = [turn.text for turn in turns[start:] if turn.role == "agent"]
        found[0].agent = [_cut(text, 2000) for text in dict.fromkeys(said[:1] + said[-2:])]
    # The last reading may have ended on a failure whose fix has come since.
    first = max(start - LOOK_AHEAD, 0)
    for batch in found:
        _add_failures(batch, turns, first)
        first = batch.end
    return [batch for batch in found if batch.turns or batch.failures or batch.agent]


def _add_failures(batch: Batch, turns: Sequence[Turn], first: int) -> None:
    # Of a command that failed again and again, the last failure is the one that was fixed.
    positions = {
        turns[n].command or turns[n].text: n for n in range(first, batch.end) if turns[n].failed
    }
    for position in sorted(positions.values(), reverse=True):
        failure = _failure(turns, position)
        if batch.size + _size(failure) > BATCH_CHARACTERS:
            return
        batch.failures.insert(0, failure)
