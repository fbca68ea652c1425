"""Cursor's editor, command line and cloud agent. It also runs Claude Code's hooks."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from gitlearn.adapters.configfiles.jsonc import at
from gitlearn.adapters.hosts.host import MCP_SERVER, CloudSetUp, Host, Json
from gitlearn.adapters.hosts.paths import native
from gitlearn.adapters.hosts.recent import records_with
from gitlearn.core.hook_event import HookEvent, Kind, Reply

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.loading import Loads


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    signs = (".cursor", ".cursorrules")
    shell_may_be_terminal = True
    # Its command line ignores the whole file if one event's name is unknown to it.
    events = {
        "sessionStart": "start",
        "beforeSubmitPrompt": "prompt",
        "preToolUse": "before-tool",
        # Only this event names an MCP tool's server.
        "beforeMCPExecution": "before-tool",
        "postToolUse": "after-tool",
        "postToolUseFailure": "after-tool",
        "preCompact": "compacting",
        "stop": "stop",
        "sessionEnd": "end",
    }
    # It documents context for these alone.
    context_events = ("start", "after-tool")
    shows_notices = False
    hook_file = ".cursor/hooks.json"
    hook_file_keys = {"version": 1}
    allows_comments = True
    user_folder = "~/.cursor"
    user_hook_file = "hooks.json"
    servers = {".cursor/mcp.json": ("mcpServers", MCP_SERVER)}
    # The file is never created, since it would replace the environment saved on Cursor's website.
    cloud = CloudSetUp(
        "the install command of its environment", file=".cursor/environment.json", key="install"
    )
    next_step = "Restart Cursor."
    server_step = "Enable the gitlearn server in its MCP settings."
    limits = {
        "rules": "Those for a prompt come only after the next tool call.",
        "stop": "Its command line has no stop with `-p`.",
    }

    def loads(self, root: str, start: str) -> Loads:
        from gitlearn.adapters.hosts.loading import Loads, RuleFolder  # Few tool calls need it.

        # Its command line loads CLAUDE.md too, but whether its editor does is not known.
        rules = RuleFolder(".cursor/rules", ".mdc")
        return Loads(("AGENTS.md",), nested="use", rule_folders=[rules])

    def read(self, payload: Json, directory: str) -> HookEvent | None:
        roots = payload.get("workspace_roots")
        root = native(str(roots[0])) if isinstance(roots, list) and roots else directory
        common = {
            "session_id": payload.get("conversation_id") or payload.get("session_id"),
            "cwd": os.path.join(root, native(str(payload.get("cwd") or ""))),
            "tool_input": _decoded(payload.get("tool_input")),
            "stop_hook_active": bool(payload.get("loop_count")),
        }
        return super().read(payload | common, directory)

    def kind(self, text: dict[str, str]) -> Kind | None:
        kind = super().kind(text)
        # An answer to this stop would start again an agent that the person has just stopped.
        if kind == "stop" and text.get("status") in ("aborted", "error"):
            return None
        return kind

    def takes_context(self, event: HookEvent) -> bool:
        # A call that failed has an event of its own, for which no answer is documented.
        return super().takes_context(event) and not event.failed

    def mcp_names(self, tool: str, payload: Json) -> tuple[str, ...]:
        if payload["hook_event_name"] != "beforeMCPExecution" and not tool.startswith("MCP:"):
            return ()
        server, _, name = tool.removeprefix("MCP:").rpartition(":")
        return (f"{payload.get('mcp_server_name') or server}/{name}",)

    def with_result(self, event: HookEvent, payload: Json) -> HookEvent:
        if payload["hook_event_name"] == "postToolUseFailure":
            interrupted = payload.get("is_interrupt") or payload.get("failure_type") == "timeout"
            output = str(payload.get("error_message") or "")
            return event._replace(status="failed", interrupted=bool(interrupted), output=output)
        result = _decoded(payload.get("tool_output"))
        output = str(at(result, "output") or at(result, "stdout") or "")
        return event._replace(
            status="failed" if at(result, "exitCode") else "passed", output=output
        )

    def last_message(self, event: HookEvent) -> str:
        for record in records_with(self.transcript(event), '"assistant"'):
            blocks = at(record, "message", "content")
            if record.get("role") == "assistant" and isinstance(blocks, list):
                return "".join(str(at(block, "text") or "") for block in blocks)
        return ""

    def answer(self, event: str, reply: Reply) -> Json:
        answer = super().answer(event, reply)
        # Some versions block the call unless the hook says that it has no objection.
        if self.events.get(event) == "before-tool" and "permission" not in answer:
            answer["permission"] = "allow"
        elif answer.get("permission") == "deny" and reply.notice:
            answer["user_message"] += f"\n{reply.notice}"
        return answer

    def context(self, event: str, text: str) -> Json:
        return {"additional_context": text}

    def permission(self, event: str, decision: str, reason: str) -> Json:
        return {"permission": decision, "agent_message": reason, "user_message": reason}

    def send_back(self, event: str, reason: str) -> Json:
        return {"followup_message": reason}

    def hook_entry(self, event: str, line: str) -> Json:
        return {"command": line, **self.timeout_keys(self.seconds(event))}

    def past_sessions(self, root: str) -> Iterator[tuple[str, str]]:
        # A project's folder is named for its path, in a way that cannot be undone.
        for project in self._files("projects/*"):
            if _plain(os.path.basename(project)) == _plain(root):
                folder = os.path.join("projects", os.path.basename(project), "agent-transcripts")
                for pattern in ("*.jsonl", "*/*.jsonl"):
                    yield from ((path, root) for path in self._files(f"{folder}/{pattern}"))


def _plain(path: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", os.path.normcase(path)).strip("-")


def _decoded(value: Any) -> Any:
    """Some of its payloads hold an object as JSON text."""
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value)
    return value
