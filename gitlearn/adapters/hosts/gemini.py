"""Gemini CLI."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitlearn.adapters.configfiles import jsonc
from gitlearn.adapters.files import head_of, write_json
from gitlearn.adapters.hosts import tools
from gitlearn.adapters.hosts.host import MCP_SERVER, Host, Json, switched_off
from gitlearn.adapters.hosts.model_call import ModelCall, other_provider
from gitlearn.core.hook_event import HookEvent, Kind

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.loading import Loads
    from gitlearn.core.transcript import Origin

# Removal has to know what was the team's own, so the server's description records it.
_NOTE = "Team learnings. Before gitlearn, context.fileName was "


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    signs = (".gemini", "GEMINI.md")
    shell_may_be_terminal = True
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
    context_events = ("start", "prompt", "after-tool")
    # It has an answer that asks, but with no terminal it then waits for ever.
    can_ask = False
    # It empties `core.hooksPath`.
    skips_git_hooks = True
    last_message_key = "prompt_response"
    # It saves a tool call's context as part of the result, and no other.
    outlasts_resume = ("after-tool",)
    subagents_load = True
    hook_file = ".gemini/settings.json"
    allows_comments = True
    user_folder = "~/.gemini"
    user_hook_file = "settings.json"
    matcher = "run_shell_command|read_file|write_file|replace|mcp_.*"
    earlier_matcher = "run_shell_command|read_file|write_file|replace"
    servers = {hook_file: ("mcpServers", MCP_SERVER)}
    next_step = (
        "Restart Gemini CLI and trust this folder. To start it in subdirectories too, "
        "run `gitlearn install gemini --user`."
    )
    provider_variables = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_USE_VERTEXAI")

    def loads(self, root: str, start: str) -> Loads:
        from gitlearn.adapters.hosts.loading import Loads  # Few tool calls need it.

        # Started in a folder below, it does not read the root's settings.
        paths = [os.path.join(start, self.hook_file), os.path.join(self.home, self.user_hook_file)]
        chosen = (jsonc.at(jsonc.read_settings(path), "context", "fileName") for path in paths)
        names = next(filter(None, chosen), "GEMINI.md")
        listed = [str(name) for name in names] if isinstance(names, list) else [str(names)]
        return Loads(listed, nested="use", import_depth=5, settings=paths)

    def read(self, payload: Json, directory: str) -> HookEvent | None:
        event = super().read(payload, directory)
        if event is None:
            return None
        return event._replace(prompt=event.prompt.rpartition("</hook_context>")[2])

    def kind(self, text: dict[str, str]) -> Kind | None:
        kind = super().kind(text)
        # Most of what it had been given is missing from a resumed conversation.
        if kind == "resume":
            return "start"
        # With `auto` the event comes before every request, whether or not it compresses.
        return None if kind == "compacting" and text.get("trigger") != "manual" else kind

    def mcp_names(self, tool: str, payload: Json) -> tuple[str, ...]:
        server = jsonc.at(payload, "mcp_context", "server_name")
        name = jsonc.at(payload, "mcp_context", "tool_name")
        if server and name:
            return (f"{server}/{name}",)
        return tools.mcp_readings(tool.removeprefix("mcp_"), "_") if tool.startswith("mcp_") else ()

    def with_result(self, event: HookEvent, payload: Json) -> HookEvent:
        said = jsonc.at(payload, "tool_response", "llmContent")
        said = said if isinstance(said, str) and event.command else ""
        said = re.sub(r"</?untrusted_context>|Process Group PGID: .*", "", said).strip()
        has_failed = jsonc.at(payload, "tool_response", "error") or re.search(
            r"(?m)^(?:Exit Code: -?[1-9]|Signal: (?!\(none)\S)", said
        )
        return event._replace(
            status="failed" if has_failed else "passed",
            interrupted=bool(re.match(r"Command was (?:automatically )?cancelled", said)),
            background=event.background or said.startswith("Command moved to background"),
            output=said.removeprefix("Output: "),
        )

    def permission(self, event: str, decision: str, reason: str) -> Json:
        return {"decision": decision, "reason": reason}

    def answer_without_gitlearn(self, event: str) -> Json:
        # If a hook prints nothing, it shows the person the shell's error, at every event.
        return {"suppressOutput": True}

    def timeout_keys(self, seconds: int) -> Json:
        return {"timeout": seconds * 1000}

    def hook_entry(self, event: str, line: str) -> Json:
        entry = super().hook_entry(event, line)
        return {"matcher": "manual", **entry} if event == "PreCompress" else entry

    def add_server(self, settings: Json, key: str, server: Json) -> None:
        """Also have it load AGENTS.md, as the other hosts do."""
        context = jsonc.child(settings, "context", dict)
        before = context.get("fileName")
        names = before if isinstance(before, list) else [before or "GEMINI.md"]
        if "AGENTS.md" not in names:
            context["fileName"] = [*names, "AGENTS.md"]
            shape = "one name" if before else "unset"
            if isinstance(before, list):
                shape = "a list"
            server = {**server, "description": _NOTE + shape}
        super().add_server(settings, key, server)

    def remove_server(self, settings: Json, key: str, server: Json) -> None:
        note = str(jsonc.at(settings, key, "gitlearn", "description"))
        super().remove_server(settings, key, server)
        names = jsonc.at(settings, "context", "fileName")
        if not note.startswith(_NOTE) or not isinstance(names, list):
            return
        context = settings["context"]
        names = context["fileName"] = [name for name in names if name != "AGENTS.md"]
        if note.endswith("one name") and len(names) == 1:
            context["fileName"] = names[0]
        elif note.endswith("unset") and names == ["GEMINI.md"]:
            del context["fileName"]
            jsonc.drop_if_empty(settings, "context")

    def why_disabled(self, root: str) -> str | None:
        folders = jsonc.read_settings(os.path.join(self.home, "trustedFolders.json"))
        around = [name for name in folders if os.path.join(root, "").startswith(name + os.sep)]
        if around and folders[max(around, key=len)] == "DO_NOT_TRUST":
            return "It runs no hooks in a folder that is not trusted: trust it with /permissions."
        return switched_off(self.hook_files(root), ("hooksConfig", "enabled"), off=False)

    def _projects(self) -> Iterator[tuple[str, str]]:
        """The folder that it keeps for each project, and the project's own."""
        for mark in self._files("*/*/.project_root"):
            yield os.path.dirname(mark), head_of(mark).strip()

    def past_sessions(self, root: str) -> Iterator[tuple[str, str]]:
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
