"""Copilot CLI sessions: lines of `{type, data}`."""

from __future__ import annotations

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.recorder import Recorder
from gitlearn.adapters.transcripts.records import Record, mapping, string, text


def recognises(record: Record) -> bool:
    return "." in string(record.get("type")) and "data" in record


def read(record: Record, recorder: Recorder) -> None:
    kind, data = record["type"], mapping(record["data"])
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
        messages.open_call(call_id, call, recorder)
    elif kind == "tool.execution_complete":
        said = [
            mapping(data.get("result")).get("content"),
            mapping(data.get("error")).get("message"),
        ]
        failed = data.get("success") is False or bool(
            mapping(data.get("shellExecution")).get("exitCode")
        )
        recorder.tool(recorder.close_call(call_id), text(said), failed)
