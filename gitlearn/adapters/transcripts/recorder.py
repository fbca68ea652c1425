"""Collects a run's turns: cleaned, keyed and within a fixed amount of memory."""

from __future__ import annotations

import hashlib
import heapq
import re
import sys
from collections import deque
from typing import Any, NamedTuple

from gitlearn.core.hook_event import REFUSAL_MARK
from gitlearn.core.transcript import WINDOW, Transcript, Turn, strip_injected

AGENT_CHARS = 12_000
TOOL_CHARS = 4_000
# Bytes for the agent's and tools' turns, and as many again for a person's.
BUDGET = 24 << 20
_TURN_OVERHEAD = 300
_BRIEF_CHARS = 80
_MAX_OPEN_CALLS = 256
_ANSI = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")


class Call(NamedTuple):
    tool: str | None = None
    command: str | None = None
    arguments: dict[str, Any] | None = None


def clean(text: str) -> str:
    # JSON can spell half of a surrogate pair, which could be neither printed nor committed.
    text = text.encode(errors="replace").decode()
    return strip_injected(_ANSI.sub("", text).replace("\r\n", "\n").replace("\0", ""))


def clip(text: str, limit: int) -> str:
    """The head and the tail: a command says what it is doing first, and what went wrong last."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[…]\n{text[-limit // 2 :]}"


class Recorder:
    """Over budget the oldest routine turns go first, then the oldest failures; no person's does."""

    def __init__(self, path: str = "") -> None:
        self.path = path
        self.run = Transcript()
        self._people: list[tuple[int, Turn]] = []
        self._routine: deque[tuple[int, Turn]] = deque()
        # Failures, each with the turns in which a fix would come.
        self._notable: deque[tuple[int, Turn]] = deque()
        self._notable_until = -1
        self._calls: dict[str, Call] = {}
        self._count = self._people_bytes = self._other_bytes = 0
        self._key = ""

    def describe(self, session: str = "", model: str = "", provider: str = "") -> None:
        self.run.id = self.run.id or clean(session) or None
        self.run.model = clean(model) or self.run.model
        self.run.provider = clean(provider) or self.run.provider

    def person(self, text: str) -> None:
        text = clean(text)
        # Some hosts record gitlearn's refusal as if the person had typed it.
        if not text or f"{REFUSAL_MARK} " in text[:60]:
            return
        key = self._next_key("person", text)
        if self._people_bytes > BUDGET:
            # Its word lists are slow to load, and few transcripts come this far.
            from gitlearn.core.detect.corrections import may_correct

            if not may_correct(text):
                text = clip(text, _BRIEF_CHARS)
        turn = Turn("person", text, key)
        self._people.append((self._count, turn))
        self._people_bytes += _size(turn)

    def retract_people(self) -> None:
        """What has been taken for a person's words so far was not."""
        self._people, self._people_bytes = [], 0

    def agent(self, text: str) -> None:
        if text := clip(clean(text), AGENT_CHARS):
            self._keep(Turn("agent", text, self._next_key("agent", text)))

    def open_call(self, call_id: str, call: Call) -> None:
        command = call.command and clip(call.command, TOOL_CHARS)
        self._calls[call_id] = call._replace(command=command)
        if len(self._calls) > _MAX_OPEN_CALLS:
            del self._calls[next(iter(self._calls))]

    def is_open(self, call_id: str) -> bool:
        return call_id in self._calls

    def close_call(self, call_id: str) -> Call:
        return self._calls.pop(call_id, Call())

    def tool(self, call: Call, output: str, failed: bool) -> None:
        text = clip(clean(output), TOOL_CHARS)
        command = clip(clean(call.command or ""), TOOL_CHARS) or None
        key = self._next_key("tool", f"{command}\0{text}")
        if failed:
            self._notable_until = self._count + WINDOW
        tool = call.tool and clean(call.tool)
        self._keep(Turn("tool", text, key, command, tool, failed, call.arguments))

    def finish(self) -> Transcript:
        self.run.turns = [
            turn for _, turn in heapq.merge(self._people, self._routine, self._notable)
        ]
        return self.run

    def _next_key(self, role: str, text: str) -> str:
        self._count += 1
        content = f"{self._key or self.run.id}\0{role}\0{text}"
        self._key = hashlib.sha256(content.encode()).hexdigest()[:16]
        return self._key

    def _keep(self, turn: Turn) -> None:
        turns = self._notable if self._count <= self._notable_until else self._routine
        turns.append((self._count, turn))
        self._other_bytes += _size(turn)
        while self._other_bytes > BUDGET:
            # Routine turns go first, but the latest few stay: they show how the run ended.
            if len(self._routine) > WINDOW or not self._notable:
                _, dropped = self._routine.popleft()
            else:
                _, dropped = self._notable.popleft()
            self._other_bytes -= _size(dropped)


def _size(turn: Turn) -> int:
    written = len(str(turn.arguments)) if turn.arguments else 0
    return sys.getsizeof(turn.text) + sys.getsizeof(turn.command) + written + _TURN_OVERHEAD
