"""Gemini CLI."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitlearn.adapters.hosts.host import MCP_SERVER, Host, Json, head_of, write_json
from gitlearn.adapters.hosts.model_call import ModelCall, other_provider
from gitlearn.core.hook_event import HookEvent, Kind

if TYPE_CHECKING:
    from gitlearn.core.transcript import Origin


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
    # It saves a tool call's context as part of the result, and no other.
    outlasts_resume = ("after-tool",)
    hook_file = ".gemini/settings.json"
    user_folder = "~/.gemini"
    user_hook_file = "settings.json"
    matcher = "run_shell_command|read_file|write_file|replace"
    servers = {hook_file: ("mcpServers", MCP_SERVER)}
    next_step = (
        "Restart Gemini CLI and trust this folder. To start it in subdirectories too, "
        "run `gitlearn install gemini --user`."
    )
    provider_variables = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_USE_VERTEXAI")

    def read(self, payload: Json, directory: str) -> HookEvent | None:
        moment = super().read(payload, directory)
        return moment and moment._replace(prompt=moment.prompt.rpartition("</hook_context>")[2])

    def kind(self, text: dict[str, str]) -> Kind | None:
        kind = super().kind(text)
        # Most of what it had been given is missing from a resumed conversation.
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

    def _projects(self) -> Iterator[tuple[str, str]]:
        """The folder that it keeps for each project, and the project's own."""
        for mark in self._files("*/*/.project_root"):
            yield os.path.dirname(mark), head_of(mark).strip()

    def past_sessions(self) -> Iterator[tuple[str, str]]:
        for kept, project in self._projects():
            pattern = os.path.join(os.path.relpath(kept, self.home), "chats", "session-*.json*")
            yield from ((path, project) for path in self._files(pattern))

    def check_provider(self, origin: Origin, root: str) -> None:
        project = head_of(os.path.join(root, ".gemini", ".env"))
        project += head_of(os.path.join(root, ".env"))
        for name in self.provider_variables:
            if re.search(rf"(?m)^\s*(?:export )?{name}\s*=", project) and name not in os.environ:
                raise other_provider(f"This project sets {name} for Gemini CLI only")

    def models_for(self, own: str | None) -> list[str | None]:
        # Naming a model also saves the call in which it would choose one.
        return [own] if own and "gemini" not in own else ["flash", own]

    def model_call(self, call: ModelCall) -> tuple[list[str], dict[str, str]]:
        settings = {"tools": {"core": ["none"]}, "hooksConfig": {"enabled": False}}
        write_json(os.path.join(call.folder, ".gemini", "settings.json"), settings)
        words = ["gemini", "--extensions", "none", "--allowed-mcp-server-names", "none"]
        if call.model:
            words.append(f"--model={call.model}")
        return [*words, "--prompt", "Reply now."], {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def forget_call(self, folder: str) -> None:
        from shutil import rmtree

        for kept, project in list(self._projects()):
            if os.path.normcase(project) == os.path.normcase(folder):
                rmtree(kept, ignore_errors=True)
