"""Claude Code sessions, in which most `user` records are not the person."""

from __future__ import annotations

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.recorder import Recorder
from gitlearn.adapters.transcripts.records import Record, mapping, string

_PERSON_ORIGINS = ("", "human", "user", "cli")


def recognises(record: Record) -> bool:
    return "role" not in record and (
        "sessionId" in record or record.get("type") in ("user", "assistant", "attachment")
    )


def read(record: Record, recorder: Recorder) -> None:
    recorder.describe(session=string(record.get("sessionId") or record.get("session_id")))
    # In a subagent's thread, the "user" is the main agent.
    if record.get("isSidechain") or record.get("parent_tool_use_id"):
        return
    kind, message = record.get("type"), mapping(record.get("message"))
    attachment = mapping(record.get("attachment"))
    if kind == "user":
        messages.read_message({**message, "role": kind}, recorder, typed=_typed(record))
    elif kind == "assistant" and message.get("model") != "<synthetic>":
        recorder.describe(model=string(message.get("model")))
        messages.read_message({**message, "role": kind}, recorder)
    elif attachment.get("type") == "queued_command" and _typed(record) and _typed(attachment):
        messages.read_typed(attachment.get("prompt"), recorder)


def _typed(record: Record) -> bool:
    origin = record.get("origin")
    return (
        string(mapping(origin).get("kind", origin)) in _PERSON_ORIGINS
        and record.get("commandMode") in (None, "prompt")
        and not any(map(record.get, ("isMeta", "isCompactSummary", "isSynthetic")))
    )
