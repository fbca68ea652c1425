"""Keeping the session's record, and reading it: what the agent was asked, ran and changed.

A tool call only adds an entry to the log, with a copy of each file that it names. Git is asked what
else has changed when the record is read, and around a command that moves work, such as a pull.
"""

from __future__ import annotations

import os
import zlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from gitlearn.core.errors import GitlearnError
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.shell_paths import ROOT
from gitlearn.core.triggers.trigger import Trigger
from gitlearn.stores.local import texts
from gitlearn.workflows.agent import places
from gitlearn.workflows.agent.action import ToolCall
from gitlearn.workflows.agent.session import Session

if TYPE_CHECKING:
    from gitlearn.stores.local.record import File, Record

_MAX_REQUEST = 4000
_MAX_COMMAND = 1500
_MAX_OUTPUT = 400


def load(session: Session, *, look: bool = False) -> Record:
    """The record, up to date. With `look`, git is asked even if no command has run."""
    # Most tool calls never read the record, and must not pay for git.
    from gitlearn.workflows.agent import changes

    return changes.update(session, look)


def note_request(session: Session) -> Callable[[], None]:
    """Note the person's words, and their uncommitted work, for which the agent is not to be blamed.

    Looking at a large tree takes as long as choosing the rules, so it runs beside that. The
    function that is returned waits for it.
    """
    from threading import Thread

    def look() -> None:
        with suppress(OSError, GitlearnError):
            load(session, look=True)

    session.state.add("request", text=session.event.prompt[:_MAX_REQUEST])
    looking = Thread(target=look)
    looking.start()
    return looking.join


def note_call(session: Session, call: ToolCall, rules: list[Trigger]) -> None:
    if call.line.moves:
        with suppress(OSError, GitlearnError):
            load(session, look=True)
    session.state.add("call", **_described(session, call, rules))


def note_result(session: Session, call: ToolCall, rules: list[Trigger], with_output: bool) -> None:
    event = session.event
    described = _described(session, call, rules)
    if not described:
        return
    status = "interrupted" if event.interrupted else event.status
    output = _end_of(event.output) if with_output else ""
    session.state.add(
        "result", **described, status="started" if event.background else status, output=output
    )
    if call.line.moves:
        with suppress(OSError, GitlearnError):
            load(session)


def _end_of(output: str) -> str:
    """Secrets are redacted later, and are known by their start. So none is kept without that."""
    if len(output) <= _MAX_OUTPUT:
        return output
    if "PRIVATE KEY" in output:
        return ""
    end = output[-_MAX_OUTPUT:]
    _, line_break, whole_lines = end.rstrip().partition("\n")
    return whole_lines if line_break else end.partition(" ")[2]


def located(session: Session, call: ToolCall, path: str) -> str:
    """The absolute path of one that the shell parser gives."""
    path = places.absolute(call.folders[0], path.replace(ROOT, session.repo.root))
    return os.path.realpath(path)


def _described(session: Session, call: ToolCall, rules: list[Trigger]) -> dict[str, Any]:
    event = session.event
    # An MCP tool that names no file may still write one.
    is_opaque = bool(event.tools) and not (event.edits or event.command)
    if not (event.command or call.written or is_opaque):
        return {}
    edited = [edit.path for edit in call.action.edits]
    name = repr((event.subagent, event.command, event.tools, edited)).encode()
    return {
        "id": event.call or str(zlib.crc32(name)),
        "command": (event.command or "")[:_MAX_COMMAND],
        "tool": event.tools[0] if event.tools else "",
        "edited": edited,
        "folders": call.folders,
        "writes": call.line.writes or is_opaque,
        "moves": call.line.moves,
        "files": {path: texts.sighting(session.folder, path) for path in call.written},
        "runs": _runs(session, call, rules),
    }


def _runs(session: Session, call: ToolCall, rules: list[Trigger]) -> list[dict[str, Any]]:
    """The call's runs of commands that rules need."""
    needs = sorted({need for rule in rules for need in rule.needs})
    if not needs:
        return []
    # The matcher adds a fifth to the cost of a tool call, and most calls concern no rule.
    from gitlearn.core.triggers import steps

    found = []
    for run in steps.runs(needs, session.event.command or ""):
        # What a later command only redirects to is most often a log.
        writes = [w for w in run.writes_after if w.text or w.how not in ("write", "append")]
        later = [located(session, call, write.path) for write in writes]
        folder = located(session, call, run.folder)
        found.append(run._asdict() | {"folder": folder, "writes_after": later})
    return found


class Step(NamedTuple):
    """A tool call that the host ran."""

    # Empty for an edit. For an MCP tool, `SERVER/TOOL`.
    command: str
    # The files that an editing tool changed.
    paths: list[str]
    # passed, failed, interrupted, started (in the background), or unknown if the host does not say.
    status: str
    # The end of what it printed. It is kept only while the judge is on.
    output: str


class Changed(NamedTuple):
    # That of the worktree.
    root: str
    path: str
    # All that differs between the two is the agent's. None if it is binary, too large, or was only
    # restored by git.
    before: str | None
    after: str | None
    is_deleted: bool
    # False if it changed during a long command that does not name it.
    is_sure: bool
    is_ignored: bool
    # The branch that holds the change, if the agent has left it.
    left_on: str | None


class Turn(NamedTuple):
    """What the agent and its subagents did since the last stop that was let through."""

    request: str
    # Without the files that git ignores.
    files: list[Changed]
    steps: list[Step]
    last_message: str = ""


def turn(record: Record, changed_files: list[Changed]) -> Turn:
    entries = record.log.entries(record.turn_offset) if record.log else []
    requests = [entry["text"] for entry in entries if entry["kind"] == "request" and entry["text"]]
    files = [file for file in changed_files if not file.is_ignored]
    request = "\n\n".join(requests) or record.request
    return Turn(request, files, steps_in(entries))


def steps_in(entries: list[dict[str, Any]]) -> list[Step]:
    results = [entry for entry in entries if entry["kind"] == "result"]
    return [Step(e["command"] or e["tool"], e["edited"], e["status"], e["output"]) for e in results]


def changed(session: Session, record: Record) -> list[Changed]:
    """The files that the agent changed in this turn."""
    found = []
    for path, file in record.files.items():
        if not file.is_changed_in_turn:
            continue
        name = places.inside(file.root, path)
        before, after = _own_text(session.folder, path, file)
        is_deleted = file.version == texts.ABSENT
        branch = file.left_on[0] if file.left_on else None
        found.append(
            Changed(
                file.root, name, before, after, is_deleted, file.is_sure, file.is_ignored, branch
            )
        )
    return found


def _own_text(folder: str, path: str, file: File) -> tuple[str | None, str | None]:
    """A file before and after this turn, such that all that differs is the agent's."""
    first = texts.read(folder, file.edits[0][0]) if file.edits else None
    if first is None or file.version.startswith(texts.UNREAD):
        return None, None
    now = file.left_on[1] if file.left_on else texts.keep_file(folder, path)
    after = texts.read(folder, now)
    if after is None:
        return None, None
    if len(file.edits) == 1 and file.edits[0][1] == now:
        return first, after

    # Others have changed it too. So take it as it is now, less the lines that the agent added.
    own = Counter[str]()
    for versions in file.edits:
        old_text, new_text = (texts.read(folder, version) for version in versions)
        if old_text is not None and new_text is not None:
            old, new = _lines(old_text), _lines(new_text)
            own = (own - (old - new)) + (new - old)
    change = Addition(path, first, after)
    kept: list[str | None] = list(change.lines)
    for position in change.new:
        line = change.lines[position].strip()
        if own[line] > 0:
            own[line] -= 1
            kept[position] = None
    return "\n".join(line for line in kept if line is not None), after


def _lines(text: str) -> Counter[str]:
    return Counter(line.strip() for line in text.split("\n"))
