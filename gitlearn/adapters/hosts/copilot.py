"""GitHub Copilot: hooks for its command line, and MCP for VS Code."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import closing, suppress

from gitlearn.adapters.hosts.host import EVENTS, MCP_SERVER, Host, Json, head_of, write_json
from gitlearn.adapters.hosts.model_call import ModelCall, UnreachableModelError, mid_sized_first
from gitlearn.core.hook_event import HookEvent, Kind


class Copilot(Host):
    name = "copilot"
    title = "Copilot CLI"
    signs = (".github/copilot-instructions.md", ".github/instructions", ".vscode/mcp.json")
    events = {event: kind for event, kind in EVENTS.items() if kind != "subagent"}
    tokens = None
    shows_notices = False
    # It saves a prompt's context as part of the prompt, and no other.
    outlasts_resume = ("prompt",)
    hook_file = ".github/hooks/gitlearn.json"
    user_folder = "~/.copilot"
    user_folder_variable = "COPILOT_HOME"
    user_hook_file = "hooks/gitlearn.json"
    servers = {
        ".vscode/mcp.json": ("servers", {"type": "stdio", **MCP_SERVER}),
        ".mcp.json": ("mcpServers", MCP_SERVER),
    }
    next_step = (
        "Restart Copilot CLI and trust this folder. For VS Code, start the gitlearn server "
        "(MCP: List Servers) and run `gitlearn export copilot`."
    )
    provider_variables = ("COPILOT_PROVIDER_BASE_URL",)

    def kind(self, text: dict[str, str]) -> Kind | None:
        kind = super().kind(text)
        # Its start runs beside its first prompt, whose rules must not be forgotten.
        if kind == "start":
            return "resume"
        # Most of what it had been given is missing from a resumed conversation.
        return "start" if kind == "resume" else kind

    def has_failed(self, payload: Json) -> bool:
        return bool(re.search(r"exit code [1-9]\d*>", str(payload.get("tool_result"))))

    def giving(self, event: str, context: str) -> Json:
        return {"additionalContext": context}

    def refusing(self, event: str, reason: str) -> Json:
        denial = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return super().refusing(event, reason) if event == "Stop" else denial

    def hook_entry(self, event: str, line: str) -> Json:
        call = re.search(r"gitlearn hook[\w ./-]*\w", line)
        windows = f"if (Get-Command gitlearn -ErrorAction Ignore) {{ {call and call[0]} }}; exit 0"
        seconds = self.timeout(event)
        return {"type": "command", "bash": line, "powershell": windows, "timeoutSec": seconds}

    def transcript(self, moment: HookEvent) -> str | None:
        # Only its stop names the file.
        usual = os.path.join(self.home, "session-state", moment.session, "events.jsonl")
        return super().transcript(moment) or usual

    def past_sessions(self) -> Iterator[tuple[str, str]]:
        return self._sessions_naming_cwd("session-state/*/events.jsonl")

    def models_for(self, own: str | None) -> list[str | None]:
        if "COPILOT_PROVIDER_BASE_URL" in os.environ:
            return [own]
        # GitHub has no model of a custom provider's name, so such a session is never sent there.
        return mid_sized_first(own) if own else ["claude-sonnet-5", None]

    def model_call(self, call: ModelCall) -> tuple[list[str], dict[str, str]]:
        folder = call.folder
        if {"COPILOT_HOOK_DIR", "COPILOT_MODEL"} <= os.environ.keys():
            # The call could otherwise go to GitHub, which has not seen the session.
            problem = "Copilot hides a custom provider's settings from its hooks"
            advice = "run `gitlearn capture --history` in a terminal"
            raise UnreachableModelError("model", problem, advice)
        # A home of its own would lose the login, so its hooks and servers are turned off instead.
        write_json(os.path.join(folder, ".github/copilot/settings.json"), {"disableAllHooks": True})
        config = head_of(os.path.join(self.home, "mcp-config.json"))
        servers = re.findall(r'"([^"]+)"\s*:\s*\{', config)
        words = ["copilot", "--silent", "--no-custom-instructions", "--disable-builtin-mcps"]
        words += [f"--disable-mcp-server={name}" for name in servers]
        words += ["--available-tools=none", "--session-id", _session_of(folder)]
        if call.model:
            words.append(f"--model={call.model}")
        # Exactly this value makes it trust the folder, and so read the settings there.
        return words, {"COPILOT_ALLOW_ALL": "true"}

    def forget_call(self, folder: str) -> None:
        import sqlite3
        from shutil import rmtree

        session, store = _session_of(folder), os.path.join(self.home, "session-store.db")
        rmtree(os.path.join(self.home, "session-state", session), ignore_errors=True)
        if not os.path.exists(store):
            return
        # It also indexes each session, for later ones to search. Its usage counts may stay.
        with suppress(sqlite3.Error), closing(sqlite3.connect(store, isolation_level=None)) as db:
            for table in ("turns", "search_index"):
                db.execute(f"DELETE FROM {table} WHERE session_id = ?", [session])
            db.execute("DELETE FROM sessions WHERE id = ?", [session])


def _session_of(folder: str) -> str:
    from uuid import NAMESPACE_URL, UUID, uuid5

    return str(UUID(bytes=uuid5(NAMESPACE_URL, folder).bytes, version=4))
