"""Gemini CLI."""

from __future__ import annotations

import re

from gitlearn.adapters.hosts.host import MCP_SERVER, Host, Json
from gitlearn.core.moments import Kind, Moment


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    signs = (".gemini", "GEMINI.md")
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "before-tool",
        "AfterTool": "after-tool",
        "PreCompress": "compacting",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    tokens = None
    carries = ("start", "prompt", "after-tool")
    hook_file = ".gemini/settings.json"
    user_folder = "~/.gemini"
    user_hook_file = "settings.json"
    matcher = "run_shell_command|read_file|write_file|replace"
    servers = {hook_file: ("mcpServers", MCP_SERVER)}
    next_step = (
        "Restart Gemini CLI and trust this folder. To start it in subdirectories too, "
        "run `gitlearn install gemini --user`."
    )

    def read(self, payload: Json, directory: str) -> Moment | None:
        moment = super().read(payload, directory)
        return moment and moment._replace(prompt=moment.prompt.rpartition("</hook_context>")[2])

    def kind(self, text: dict[str, str]) -> Kind | None:
        kind = super().kind(text)
        # What it had been given is missing from a resumed conversation.
        if kind == "resume":
            return "start"
        # With `auto` the event comes before every request, whether or not it compresses.
        return None if kind == "compacting" and text.get("trigger") != "manual" else kind

    def has_failed(self, payload: Json) -> bool:
        return bool(re.search(r"Exit Code: [1-9]", str(payload.get("tool_response"))))

    def refusing(self, event: str, reason: str) -> Json:
        return {"decision": "block" if event == "AfterAgent" else "deny", "reason": reason}

    def timeout(self, event: str) -> int:
        return super().timeout(event) * 1000

    def hook_entry(self, event: str, line: str) -> Json:
        matcher = {"matcher": "manual"} if event == "PreCompress" else {}
        return matcher | super().hook_entry(event, line)
