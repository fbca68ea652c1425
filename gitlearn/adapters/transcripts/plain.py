"""Plain text: labelled speakers and `$ command` lines. Unlabelled text is the agent's."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gitlearn.adapters.transcripts.recorder import TOOL_CHARS, Call, Recorder, clean, clip
from gitlearn.core.detect.failures import looks_failed
from gitlearn.core.markdown import fence_after
from gitlearn.core.transcript import INJECTED_TAGS

_ROLES = {
    **dict.fromkeys(("user", "human"), "person"),
    **dict.fromkeys(("assistant", "agent", "ai", "claude", "codex", "chatgpt"), "agent"),
    **dict.fromkeys(("tool", "tool result", "tool output", "observation"), "tool"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_NAME = f"({'|'.join(_ROLES)})"
_LABEL = re.compile(
    rf"(?:#{{1,6}} )?[*_]{{0,3}}{_NAME}(?:[:：][*_]{{1,3}}(?!\S)|[*_]{{0,3}}[:：])[ \t]*"
    rf"|(?:#{{1,6}} [*_]{{0,3}}|[*_]{{2,3}}){_NAME}[*_]{{0,3}}\s*$"
    rf"|\[{_NAME}\]:?(?:\s+|$)"
    # SpecStory's, with a time or a model.
    rf"|_\*\*{_NAME} \([^()]*\)\*\*_\s*$",
    re.I | re.A,
)
_INJECTED = re.compile(rf"<({INJECTED_TAGS}|INSTRUCTIONS)>\s*$")
_MAX_HELD_CHARS = 1 << 20


def is_structure(line: str) -> bool:
    return bool(_LABEL.match(line)) or line.startswith(("$ ", "```"))


def read(lines: Iterable[str], recorder: Recorder) -> None:
    speaker = _Speaker(recorder)
    fence = closing_tag = ""
    for line in lines:
        if "\x1b" in line:
            line = clean(line)
        was_fenced = bool(fence)
        fence = fence_after(line, fence, chat=True)
        if closing_tag:
            # Labels and commands in injected context are only examples.
            fence = ""
            if closing_tag in line:
                closing_tag = ""
        elif (not was_fenced or line.startswith("_**")) and (label := _LABEL.match(line)):
            speaker.start(_ROLES[label[label.lastindex or 0].lower()])
            line = line[label.end() :]
            fence = fence_after(line, "", chat=True)
        elif line.startswith("$ ") and speaker.can_run(fenced=bool(fence)):
            speaker.start("tool", line[2:].strip())
            continue
        elif speaker.command and was_fenced and not fence:
            speaker.start("agent")
            continue
        if "<" in line and (tag := _INJECTED.match(line)):
            closing_tag = f"</{tag[1]}>"
        speaker.add(line)
    speaker.start("agent")


class _Speaker:
    """The turn being read."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._role = "agent"
        self.command: str | None = None
        self._lines: list[str] = []
        self._chars = 0

    def can_run(self, *, fenced: bool) -> bool:
        """A command in a person's code fence is something that they pasted."""
        return self._role != "system" and not (fenced and self._role == "person")

    def start(self, role: str, command: str | None = None) -> None:
        text = "\n".join(self._lines)
        if self._role == "person":
            self._recorder.person(text)
        elif self._role == "agent":
            self._recorder.agent(text)
        elif self._role == "tool":
            call = Call("shell", self.command) if self.command else Call()
            self._recorder.tool(call, text, looks_failed(text))
        self._role, self.command, self._lines, self._chars = role, command, [], 0

    def add(self, line: str) -> None:
        if self._chars > _MAX_HELD_CHARS:
            if self._role == "tool":
                self._lines, self._chars = [clip(clean("\n".join(self._lines)), TOOL_CHARS)], 0
            else:
                self.start(self._role)
        self._lines.append(line)
        self._chars += len(line) + 1
