"""Codex: `exec --json`, and rollouts, which hold most things as an event and again as an item."""

from __future__ import annotations

from collections import deque

from gitlearn.adapters.transcripts import messages
from gitlearn.adapters.transcripts.reader import Reader
from gitlearn.adapters.transcripts.recorder import Call, Recorder
from gitlearn.adapters.transcripts.records import Record, mapping, string, text

_REQUEST = "## My request for Codex:"


class Codex(Reader):
    format = "codex"

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(recorder)
        self._subagent = self._has_prompt_events = False
        self._finished_calls: deque[str] = deque(maxlen=64)
        # The last message, and the kinds of record that have reported it.
        self._last: tuple[str, str] | None = None
        self._reported_by: set[str] = set()

    def recognises(self, record: Record) -> bool:
        is_printed = string(record.get("type")).startswith(("thread.", "turn.", "item."))
        return ("payload" in record or is_printed) and "role" not in record

    def read(self, record: Record) -> None:
        kind, payload = record.get("type"), mapping(record.get("payload"))
        if kind == "session_meta":
            provider = string(payload.get("model_provider"))
            self._recorder.describe(session=string(payload.get("id")), provider=provider)
            self._subagent = "subagent" in mapping(payload.get("source"))
        elif kind == "turn_context":
            self._recorder.describe(model=string(payload.get("model")))
        elif kind == "event_msg":
            completed = payload.get("type") == "item_completed"
            self._read_event(mapping(payload.get("item")) if completed else payload)
        elif kind == "thread.started":
            self._recorder.describe(session=string(record.get("thread_id")))
        elif kind == "item.completed":
            self._read_event(mapping(record.get("item")))
        elif kind == "response_item":
            self._read_item(payload)

    def _read_event(self, event: Record) -> None:
        kind = string(event.get("type"))
        words = text(event.get("message") or event.get("content") or event.get("text"))
        if kind in ("user_message", "UserMessage"):
            if not self._has_prompt_events:
                self._has_prompt_events, self._last = True, None
                self._recorder.retract_people()
            self._say("user", words, kind)
        elif kind in ("agent_message", "AgentMessage"):
            self._say("assistant", words, kind)
        elif kind in ("exec_command_end", "CommandExecution", "command_execution"):
            self._read_command(event)
        elif kind in ("FileChange", "file_change"):
            self._read_change(event)

    def _read_item(self, item: Record) -> None:
        role, call_id = string(item.get("role")), string(item.get("call_id"))
        # The model's copy of a prompt is mixed with injected context, so it is only a last resort.
        if role == "assistant" or (role == "user" and not self._has_prompt_events):
            self._say(role, text(item.get("content")), "item")
        elif item.get("type") == "custom_tool_call" and item.get("name") == "exec":
            # In code mode this is a script, and each command that it runs has its own event.
            self._finished_calls.append(call_id)
        elif not role and call_id not in self._finished_calls:
            messages.read_message(item, self._recorder)
            if call_id and "output" in item and not messages.still_running(text(item["output"])):
                self._finished_calls.append(call_id)

    def _read_command(self, event: Record) -> None:
        call_id, code = string(event.get("call_id") or event.get("id")), event.get("exit_code")
        if call_id in self._finished_calls or not isinstance(code, int):
            return
        if call_id:
            self._finished_calls.append(call_id)
        tool = self._recorder.close_call(call_id).tool or "shell"
        output = text(event.get("aggregated_output") or [event.get("stdout"), event.get("stderr")])
        call = Call(tool, messages.shell_command(event.get("command")))
        self._recorder.tool(call, output, code != 0)

    def _read_change(self, event: Record) -> None:
        # Outside code mode the patch is also a tool call, whose own records give its text.
        call_id = string(event.get("call_id") or event.get("id"))
        is_known = call_id in self._finished_calls or self._recorder.is_open(call_id)
        patch = "" if is_known else _as_patch(mapping(event.get("changes")))
        call = Call("apply_patch", arguments={"input": patch} if patch else None)
        self._recorder.tool(call, "", event.get("status") == "failed")

    def _say(self, role: str, words: str, reporter: str) -> None:
        """Record a message, unless it is the last one again in another kind of record."""
        if (role, words) == self._last and reporter not in self._reported_by:
            self._reported_by.add(reporter)
            return
        self._last, self._reported_by = (role, words), {reporter}
        if role == "assistant":
            self._recorder.agent(words)
        elif not self._subagent:
            messages.read_typed(words.rpartition(_REQUEST)[2], self._recorder)


def _as_patch(changes: Record) -> str:
    """An event's changes, in the format in which the model wrote them."""
    lines = []
    for path, change in changes.items():
        change = mapping(change)
        if change.get("type") == "add":
            lines.append(f"*** Add File: {path}")
            lines += ["+" + line for line in string(change.get("content")).splitlines()]
        elif change.get("type") == "delete":
            lines.append(f"*** Delete File: {path}")
        else:
            lines.append(f"*** Update File: {path}")
            for line in string(change.get("unified_diff")).splitlines():
                lines.append("@@" if line.startswith("@@") else line)
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"]) if lines else ""
