"""Copilot CLI sessions: lines of `{type, data}`."""

from __future__ import annotations

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.reader import Reader
from gitlearn.adapters.transcripts.records import Record, mapping, string, text


class Copilot(Reader):
    format = "copilot"

    def recognises(self, record: Record) -> bool:
        return "." in string(record.get("type")) and "data" in record

    def read(self, record: Record) -> None:
        recorder, kind, data = self._recorder, record["type"], mapping(record["data"])
        call_id = string(data.get("toolCallId"))
        # In a subagent's thread, the "user" is the main agent.
        if record.get("agentId") or data.get("parentToolCallId"):
            return
        if kind == "session.start":
            recorder.describe(string(data.get("sessionId")), string(data.get("selectedModel")))
        elif kind == "user.message" and data.get("source") in (None, "user"):
            messages.read_typed(data.get("content"), recorder)
        elif kind == "assistant.message":
            recorder.describe(model=string(data.get("model")))
            recorder.agent(text(data.get("content")))
        elif kind == "tool.execution_start":
            call = {"name": data.get("toolName"), "arguments": data.get("arguments")}
            recorder.open_call(call_id, messages.call_of(call))
        elif kind == "tool.execution_complete":
            result, error = mapping(data.get("result")), mapping(data.get("error"))
            output = text([result.get("content"), error.get("message")])
            recorder.tool(recorder.close_call(call_id), output, self.has_failed(data, output))

    def has_failed(self, data: Record, output: str) -> bool:
        exit_code = mapping(data.get("shellExecution")).get("exitCode")
        return data.get("success") is False or bool(exit_code)
