"""Gemini CLI sessions, which write a message again each time that it changes."""

from __future__ import annotations

import re

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.reader import Reader
from gitlearn.adapters.transcripts.recorder import Recorder
from gitlearn.adapters.transcripts.records import Record, mapping, mappings, string, text

# Only the latest messages are written again, so older ones need not be held.
_HELD = 50


class Gemini(Reader):
    format = "gemini"

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self._held: dict[str, Record] = {}
        self._done: set[str] = set()
        self._subagent = False

    def recognises(self, record: Record) -> bool:
        if "projectHash" in record or "$set" in record:
            return True
        is_message = "id" in record and "content" in record and "role" not in record
        return is_message and record.get("type") in ("user", "gemini", "info", "error", "warning")

    def read(self, record: Record) -> None:
        self._recorder.describe(session=string(record.get("sessionId")))
        self._subagent = self._subagent or record.get("kind") == "subagent"
        listed = mapping(record.get("$set")).get("messages") or record.get("messages")
        for message in mappings(listed) or [record]:
            if "content" in message and string(message.get("id")) not in self._done:
                self._held[string(message.get("id"))] = message
            self.finish(keep=_HELD)

    def finish(self, keep: int = 0) -> None:
        while len(self._held) > keep:
            id = next(iter(self._held))
            self._done.add(id)
            self._read_message(self._held.pop(id))

    def _read_message(self, message: Record) -> None:
        if message.get("type") == "user" and not self._subagent:
            # `content` also holds the files that the person only named.
            messages.read_typed(message.get("displayContent") or message["content"], self._recorder)
        elif message.get("type") == "gemini":
            self._recorder.describe(model=string(message.get("model")))
            self._recorder.agent(text(message["content"]))
            for call in mappings(message.get("toolCalls")):
                self._read_call(call)

    def _read_call(self, call: Record) -> None:
        responses = [mapping(part.get("functionResponse")) for part in mappings(call.get("result"))]
        said = [mapping(response.get("response")) for response in responses]
        output = text([each.get("output") or each.get("error") for each in said])
        failed = call.get("status") == "error" or bool(re.search(r"(?m)^Exit Code: [1-9]", output))
        made = messages.call_of({"name": call.get("name"), "input": call.get("args")})
        self._recorder.tool(made, output, failed)
