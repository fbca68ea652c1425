"""Cursor's agent transcripts: lines of `{role, message}`, with tool calls but not their results."""

from __future__ import annotations

import re
from pathlib import PurePath

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.reader import Reader
from gitlearn.adapters.transcripts.records import Record, mapping, mappings, text

_QUERY = re.compile(r"<user_query>(.*?)(?:</user_query>|\Z)", re.S)


class Cursor(Reader):
    format = "cursor"

    def recognises(self, record: Record) -> bool:
        return "role" in record and isinstance(record.get("message"), dict)

    def read(self, record: Record) -> None:
        recorder, content = self._recorder, mapping(record["message"]).get("content")
        # Only the file's name and folder say whose session it is.
        path = PurePath(recorder.path)
        if "agent-transcripts" in path.parts:
            recorder.describe(session=path.stem)
        if record["role"] == "assistant":
            # It writes this in place of the model's thoughts.
            recorder.agent(text(content).replace("[REDACTED]", ""))
            for block in mappings(content):
                if block.get("type") == "tool_use":
                    recorder.tool(messages.call_of(block), "", failed=False)
        elif record["role"] == "user" and path.parent.name != "subagents":
            messages.read_typed(_typed(text(content)), recorder)


def _typed(message: str) -> list[str]:
    """A prompt is wrapped in a tag, among others that hold attached files and context."""
    if queries := _QUERY.findall(message):
        return queries[-1:]
    return [] if message.lstrip().startswith("<") else [message]
