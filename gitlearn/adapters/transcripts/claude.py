"""Claude Code sessions, in which most `user` records are not the person."""

from __future__ import annotations

from typing import Any

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.reader import Reader
from gitlearn.adapters.transcripts.recorder import Recorder
from gitlearn.adapters.transcripts.records import Record, mapping, string, text

_PERSON_ORIGINS = ("", "human", "user", "cli")


class Claude(Reader):
    format = "claude"

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        # What was typed in mid-turn. It may be recorded again when it is passed on, or never.
        self._queued: list[str] = []
        self._recorded_early: list[str] = []

    def recognises(self, record: Record) -> bool:
        is_message = record.get("type") in ("user", "assistant", "attachment")
        return "role" not in record and ("sessionId" in record or is_message)

    def read(self, record: Record) -> None:
        recorder = self._recorder
        recorder.describe(session=string(record.get("sessionId") or record.get("session_id")))
        # In a subagent's thread, the "user" is the main agent.
        if record.get("isSidechain") or record.get("parent_tool_use_id"):
            return
        kind, message = record.get("type"), mapping(record.get("message"))
        attachment = mapping(record.get("attachment"))
        if kind == "user":
            messages.read_message({**message, "role": kind}, recorder, typed=False)
            self._read_prompt(message.get("content"), _typed(record), record.get("entrypoint"))
        elif kind == "assistant" and message.get("model") != "<synthetic>":
            recorder.describe(model=string(message.get("model")))
            messages.read_message({**message, "role": kind}, recorder)
            self.finish()
        elif attachment.get("type") == "queued_command":
            self._read_prompt(attachment.get("prompt"), _typed(record) and _typed(attachment))
        elif record.get("operation") == "enqueue" and _typed(record):
            self._queued.append(text(record.get("content")))
        elif record.get("operation") == "popAll":
            self._queued.clear()  # The person took it back to edit it.

    def _read_prompt(self, content: Any, typed: bool, entrypoint: Any = None) -> None:
        words = text(content)
        self._queued = [queued for queued in self._queued if queued not in words]
        if words in self._recorded_early:
            self._recorded_early.remove(words)
        elif typed:
            # `claude -p` joins piped input to the prompt with only a line break between.
            is_joined = entrypoint == "sdk-cli" and isinstance(content, str)
            messages.read_typed(words.partition("\n")[0] if is_joined else content, self._recorder)

    def finish(self) -> None:
        """Take in what is still queued, now that no record has said whose it is."""
        for words in self._queued:
            if not words.startswith("/"):
                messages.read_typed(words, self._recorder)
        self._recorded_early = [*self._recorded_early, *self._queued][-100:]
        self._queued = []


def _typed(record: Record) -> bool:
    origin = record.get("origin")
    return (
        string(mapping(origin).get("kind", origin)) in _PERSON_ORIGINS
        and record.get("commandMode") in (None, "prompt")
        and not any(map(record.get, ("isMeta", "isCompactSummary", "isSynthetic", "planContent")))
    )
