"""An error, and the command after which the same work went through. One alone may be chance."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitlearn.core.detect.command_fixes import error_fixes, is_teachable
from gitlearn.core.detect.failures import error_line
from gitlearn.core.transcript import WINDOW, Turn
from gitlearn.core.triggers import runners, shell

_EDITING_TOOL = re.compile(r"edit|write|patch|replace|create", re.I)
# Between a fix and its retry an agent often waits or looks. Those commands are not the fix.
_ONLY_WAITS = re.compile(
    r"(?:sleep|wait|true|date|curl)\b|(?:\S+ ){1,2}(?:ps|logs?|status|list|ls|show|info)\b"
)


class Fix(NamedTuple):
    # The error's line, without the numbers and paths that differ each time.
    error: str
    # The commands, each without its operands.
    failed: str
    fix: str
    # Whether the fix takes the failed command's place, or comes before it.
    instead: bool
    # The fix with its operands.
    line: str


def _head(run: shell.SimpleCommand) -> str:
    """Its variables, runners, program and subcommands."""
    inner = run.forms[-1]
    opening = run.line[: len(run.line) - len(" ".join(inner))]
    subcommands = re.match(r"(?: [a-z][a-z:-]*(?= |$)){0,2}", " " + " ".join(inner[1:]))
    return opening + inner[0] + (subcommands[0] if subcommands else "")


def _work(turn: Turn) -> dict[str, shell.SimpleCommand]:
    """Each command that does something, by its head."""
    runs = [run for run in shell.parse(turn.command or "") if is_teachable(run.line)]
    return {_head(run): run for run in runs}


def _program(run: shell.SimpleCommand) -> str:
    return runners.names_of(run.forms[-1][0])[1]


def _signature(output: str) -> str | None:
    line = error_line(output)
    return line and re.sub(r"\b[0-9a-f]{7,}\b|\b\d+\b|(?<![\w.@])/[\w./-]+/", "…", line)


def possible_fixes(turns: Sequence[Turn]) -> Iterator[Fix]:
    explained = {turn.key for turn, _ in error_fixes(turns)}
    for position, turn in enumerate(turns):
        if not (turn.failed and turn.command):
            continue
        error = _signature(turn.text)
        later = turns[position + 1 : position + 1 + WINDOW]
        if error and explained.isdisjoint(each.key for each in [turn, *later[:2]]):
            yield from _after(error, _work(turn), later)


def _after(
    error: str, failed: dict[str, shell.SimpleCommand], later: Sequence[Turn]
) -> Iterator[Fix]:
    step: shell.SimpleCommand | None = None
    for turn in later:
        # After an edit or a person's turn, that may be what made it work.
        if turn.role == "person" or _EDITING_TOOL.search(turn.tool or ""):
            return
        if turn.failed:
            continue
        for head, run in _work(turn).items():
            if head in failed:
                if step:
                    yield Fix(error, head, _head(step), instead=False, line=step.line)
                return
            for old_head, old_run in failed.items():
                if _program(old_run) == _program(run) and _tail(old_head) == _tail(head):
                    yield Fix(error, old_head, head, instead=True, line=head)
                    return
            if not _ONLY_WAITS.match(run.line):
                step = run


def _tail(head: str) -> str:
    return runners.names_of(head.split()[-1])[1]
