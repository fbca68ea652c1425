"""OpenAI- and Anthropic-style messages, of which Claude Code and Codex sessions are also made."""

from __future__ import annotations

import re
import shlex
from contextlib import suppress
from typing import Any

from gitlearn.adapters.transcripts.reader import Reader
from gitlearn.adapters.transcripts.recorder import Call, Recorder
from gitlearn.adapters.transcripts.records import (
    Record,
    embedded,
    mapping,
    mappings,
    string,
    text,
    texts,
)
from gitlearn.core.detect.failures import exit_code, looks_failed

_SHELL_TOOL = re.compile(r"bash|shell|terminal|exec|cmd|(?:^|run_?)command|^(?:sh|run)$", re.I)
_WRITING_TOOL = re.compile("edit|write|create|patch|replace", re.I)
# Written by the agent's harness, under the user's name.
_NOT_TYPED = re.compile(
    r"\s*(?:<(?:command-|local-command-|bash-|teammate-message|user_shell_command|user_action"
    r"|skill>|INSTRUCTIONS>)|\[Request interrupted|Caveat: The messages below|\w+ hook feedback:"
    r"|This session is being continued from|Implement the following plan:|<agent-message)"
)
_REJECTION = "The user doesn't want to proceed"
_FEEDBACK = re.compile(r"the user said:\n(.*?)(?:\n\nNote: |\Z)", re.S)
_ANSWER = re.compile(r'"([^"]{1,2000})"="(.{1,4000}?)"(?=, "|\.|\s|$)', re.S)
# The status of a pipe is that of its last command, which hides a failure before it.
_PIPED = re.compile(r"\|\s*(?:head|tail|tee)\b[^|;&]*$")
_READS = re.compile(
    r"(?:^|&& )(?:cat|grep|rg|git|gh|sed|find|ls|jq|docker logs|kubectl logs)\b[^&]*$"
)
_STILL_RUNNING = re.compile(r"^(?:Process running with session|Command running in backg)", re.M)


class Messages(Reader):
    format = "messages"

    def recognises(self, record: Record) -> bool:
        return True

    def read(self, record: Record) -> None:
        """Read a message, or a request or conversation that holds some."""
        self._recorder.describe(string(record.get("session_id")), string(record.get("model")))
        for message in mappings(record.get("messages")) or [record]:
            read_message(message, self._recorder)


def read_message(message: Record, recorder: Recorder, *, typed: bool = True) -> None:
    """`typed` is false where the user's role is known not to be a person's."""
    role, content = string(message.get("role")).lower(), message.get("content")
    kind = string(message.get("type"))
    if role in ("user", "human"):
        for block in mappings(content):
            if block.get("type") == "tool_result":
                _read_result_block(block, recorder)
        if typed:
            read_typed(content, recorder)
    elif role in ("assistant", "ai", "model"):
        recorder.agent(text(content))
        _open_calls(message, recorder)
    elif role in ("tool", "function"):
        call = recorder.close_call(string(message.get("tool_call_id")))
        _read_output(call, content, message.get("is_error"), recorder)
    elif kind in ("function_call", "custom_tool_call", "local_shell_call"):
        recorder.open_call(string(message.get("call_id")), call_of(message))
    elif kind.endswith("_call_output"):
        call = recorder.close_call(string(message.get("call_id")))
        _read_output(call, message.get("output"), None, recorder)


def read_typed(content: Any, recorder: Recorder) -> None:
    recorder.person("\n\n".join(part for part in texts(content) if not _NOT_TYPED.match(part)))


def shell_command(value: Any) -> str | None:
    """A command line, from a string or an argument list such as `bash -lc LINE`."""
    if re.match(r"(?:\S*/)?(?:ba|z)?sh -lc ", string(value)):
        with suppress(ValueError):
            value = shlex.split(value)
    if not isinstance(value, list):
        return string(value) or None
    words = [string(word) for word in value]
    if len(words) == 3 and words[1].lower() in ("-c", "-lc", "-command"):
        return words[2]
    return shlex.join(words) or None


def still_running(output: str) -> bool:
    return bool(_STILL_RUNNING.search(output, 0, 300))


def _open_calls(message: Record, recorder: Recorder) -> None:
    for block in mappings(message.get("content")):
        if block.get("type") == "tool_use":
            recorder.open_call(string(block.get("id")), call_of(block))
    for call in mappings(message.get("tool_calls")) + mappings(message.get("function_call")):
        recorder.open_call(string(call.get("id")), call_of(mapping(call.get("function")) or call))


def call_of(call: Record) -> Call:
    name = string(call.get("name")) or string(call.get("type"))
    given = call.get("arguments") or call.get("input") or call.get("action")
    arguments = embedded(given)
    if _SHELL_TOOL.search(name):
        return Call(name, shell_command(arguments.get("command") or arguments.get("cmd")))
    if _WRITING_TOOL.search(name):
        return Call(name, arguments=arguments or {"input": string(given)})
    return Call(name or None)


def _read_result_block(block: Record, recorder: Recorder) -> None:
    call = recorder.close_call(string(block.get("tool_use_id")))
    output = text(block.get("content"))
    # Without the flag, this could be a file or a web page posing as the user.
    if block.get("is_error") is True and output.startswith(_REJECTION):
        if feedback := _FEEDBACK.search(output):
            recorder.person(feedback[1])
    elif call.tool == "AskUserQuestion" and block.get("is_error") is not True:
        for question, answer in _ANSWER.findall(output):
            recorder.agent(question)
            recorder.person(answer)
    else:
        _read_output(call, output, block.get("is_error"), recorder)


def _read_output(call: Call, content: Any, is_error: Any, recorder: Recorder) -> None:
    fields = embedded(content)
    code = (mapping(fields.get("metadata")) or fields).get("exit_code")
    output = text(content)
    if isinstance(code, int):
        output = text([fields.get(name) for name in ("output", "stdout", "stderr")])
    else:
        code = exit_code(output) if call.command else None
    if still_running(output):
        call = Call(call.tool)
    if isinstance(is_error, bool):
        failed = is_error
    elif code is not None:
        failed = code != 0
    else:
        failed = bool(call.command) and looks_failed(output)
    command = (call.command or "").replace("2>&1", "")
    if not failed and _PIPED.search(command) and not _READS.search(command):
        failed = looks_failed(output)
    recorder.tool(call, output, failed)
