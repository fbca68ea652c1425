"""aider's chat history: a person's lines start with `####`, and its own notices with `>`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from gitlearn.adapters.transcripts.recorder import Recorder
from gitlearn.core.markdown import fence_after

OPENING = "# aider chat started at"


def _spoken(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    fence = ""
    for line in lines:
        if line.startswith(OPENING):
            fence = ""
        elif not fence and line.startswith("####") and line[4:5] in " ":
            yield "person", line[5:].rstrip()
        elif not fence and line.startswith(">"):
            yield "notice", line
        else:
            fence = fence_after(line, fence, chat=True)
            yield "agent", line


def read(lines: Iterable[str], recorder: Recorder) -> None:
    for role, group in groupby(_spoken(lines), key=lambda pair: pair[0]):
        text = "\n".join(line for _, line in group)
        if role == "agent":
            recorder.agent(text)
        elif role == "person":
            # Its other commands take file names or shell, not words.
            command, _, words = text.partition(" ")
            if command in ("/ask", "/code", "/architect") or not text.startswith(("/", "!")):
                recorder.person(words if text.startswith("/") else text)
