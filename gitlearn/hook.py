"""The adapter that Claude Code and Codex call. Whatever goes wrong, the agent carries on."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gitlearn.adapters.git.runner import Git
from gitlearn.core.errors import GitlearnError
from gitlearn.stores import hook_state
from gitlearn.stores.workspace import Workspace, folder_of, within
from gitlearn.workflows.agent import background, session

_ENDINGS = ("Stop", "SessionEnd", "PreCompact")


def respond(stdin: bytes, directory: str, host: str | None, agent: str | None) -> str:
    """What to print for one event: JSON, or nothing."""
    # Set for `gitlearn.modelCommand`, which may be an agent with these very hooks.
    if os.environ.get("GITLEARN_NESTED"):
        return ""
    try:
        payload = dict(json.loads(stdin))
    except (ValueError, TypeError, RecursionError):
        _leave_failure(directory, "hook", "The hook's input was not a JSON object.")
        return ""
    fields = {key: value for key, value in payload.items() if isinstance(value, str)}
    event = fields.get("hook_event_name", "")
    if os.path.isdir(fields.get("cwd", "")):
        directory = fields["cwd"]
    current = session.Session(fields.get("session_id") or "unknown", host, agent)
    return _guarded(directory, f"{event} hook", lambda ws: _handle(ws, current, event, fields))


def drain(directory: str) -> None:
    _guarded(directory, "background capture", background.drain)


def _handle(ws: Workspace, current: session.Session, event: str, fields: dict[str, str]) -> str:
    text, notice = "", None
    if event == "SessionStart":
        text, notice = session.start(ws, current, resumed=fields.get("source") == "resume")
    elif event == "UserPromptSubmit" and fields.get("prompt", "").strip():
        text = session.prompt(ws, current, fields["prompt"])
    elif event in _ENDINGS and fields.get("transcript_path"):
        path = os.path.join(ws.git.start, os.path.expanduser(fields["transcript_path"]))
        # A session that is closed before its first prompt leaves no transcript.
        if event != "SessionEnd" or os.path.exists(path):
            background.enqueue(ws, current.id, current.agent, path)
    if not text:
        return ""
    reply: dict[str, Any] = {
        "hookSpecificOutput": {"hookEventName": event, "additionalContext": text}
    }
    return json.dumps(reply | ({"systemMessage": notice} if notice else {}))


def _guarded(directory: str, what: str, job: Callable[[Workspace], str | None]) -> str:
    def attempt(ws: Workspace) -> str:
        output = job(ws)
        hook_state.drop(ws.folder, "failures", what)
        return output or ""

    try:
        return within(directory, attempt, lambda note: None)
    except Exception as error:  # even a bug must not block a prompt
        _leave_failure(directory, what, error)
    return ""


def _leave_failure(directory: str, what: str, why: str | Exception) -> None:
    with suppress(GitlearnError, OSError):
        hook_state.fail(folder_of(Git(directory)), what, why)
