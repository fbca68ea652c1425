"""GitHub Copilot's command line and cloud agent. VS Code's own agent runs the same hook file."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from gitlearn.adapters.configfiles.jsonc import at
from gitlearn.adapters.files import head_of, write_json
from gitlearn.adapters.hosts import tools
from gitlearn.adapters.hosts.host import EVENTS, MCP_SERVER, CloudSetUp, Host, Json, switched_off
from gitlearn.adapters.hosts.model_call import ModelCall, UnreachableModelError, mid_sized_first
from gitlearn.adapters.hosts.recent import records_with
from gitlearn.core.hook_event import HookEvent, Kind, Status

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.loading import Loads

VSCODE_SERVER = ("servers", {"type": "stdio", **MCP_SERVER})
_TRANSCRIPT_SECONDS = 2


class CopilotHooks(Host):
    """What the hosts that run `.github/hooks` share.

    Their payloads are nearly the same, so each answer has the shapes of both: mistaking one host
    for the other must not let a refused call through.
    """

    events = EVENTS
    tokens = None
    can_ask = True
    hook_file = ".github/hooks/gitlearn.json"
    hook_file_keys = {"version": 1}
    allows_comments = True
    user_folder = "~/.copilot"
    user_folder_variable = "COPILOT_HOME"
    user_hook_file = "hooks/gitlearn.json"

    def last_message(self, event: HookEvent) -> str:
        # The transcript is written in batches, so its end may arrive after the stop's hook starts.
        deadline = time.monotonic() + _TRANSCRIPT_SECONDS
        while (said := _closing_words(self.transcript(event))) is None:
            if time.monotonic() > deadline:
                return ""
            time.sleep(0.02)
        return said

    def context(self, event: str, text: str) -> Json:
        return {"additionalContext": text, **super().context(event, text)}

    def permission(self, event: str, decision: str, reason: str) -> Json:
        fields = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return fields | super().permission(event, decision, reason)

    def send_back(self, event: str, reason: str) -> Json:
        fields = super().send_back(event, reason)
        return fields | {"hookSpecificOutput": {"hookEventName": event, **fields}}

    def timeout_keys(self, seconds: int) -> Json:
        return {"timeoutSec": seconds, "timeout": seconds}

    def hook_entry(self, event: str, line: str) -> Json:
        return {"type": "command", "command": line, **self.timeout_keys(self.seconds(event))}


class Copilot(CopilotHooks):
    name = "copilot"
    title = "Copilot CLI"
    signs = (".github/copilot", ".github/copilot-instructions.md", ".github/instructions")
    # It saves a prompt's context as part of the prompt, and no other.
    outlasts_resume = ("prompt",)
    servers = {".vscode/mcp.json": VSCODE_SERVER, ".mcp.json": ("mcpServers", MCP_SERVER)}
    cloud = CloudSetUp(
        "the steps in .github/workflows/copilot-setup-steps.yml",
        file=".github/workflows/copilot-setup-steps.yml",
        template="copilot/setup-steps.yml",
    )
    next_step = "Restart Copilot CLI and trust this folder."
    provider_variables = ("COPILOT_PROVIDER_BASE_URL",)

    def loads(self, root: str, start: str) -> Loads:
        from gitlearn.adapters.hosts.loading import Loads, RuleFolder  # Few tool calls need it.

        return Loads(
            names=(".github/copilot-instructions.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"),
            nested="read",
            # How much deeper it goes is not known.
            import_depth=1,
            no_imports_in=("GEMINI.md",),
            rule_folders=[
                RuleFolder(".github/instructions", ".instructions.md"),
                RuleFolder(".claude/rules", ".md", loads_unmarked=True),
            ],
        )

    def other_sender(self, payload: Json) -> str | None:
        if "COPILOT_CLI" in os.environ:
            return None
        # Copilot CLI gives no id for a tool call, and names its transcript only at a stop.
        transcript = str(payload.get("transcript_path") or "events.jsonl")
        is_vscode = "tool_use_id" in payload or not transcript.endswith("events.jsonl")
        return "vscode" if is_vscode and "stop_reason" not in payload else None

    def kind(self, text: dict[str, str]) -> Kind | None:
        kind = super().kind(text)
        # That hook is there for VS Code. Here the subagent's tool calls would carry no id.
        if kind == "subagent":
            return None
        # Its start runs beside its first prompt, whose rules must not be forgotten.
        if kind == "start":
            return "resume"
        # Most of what it had been given is missing from a resumed conversation.
        return "start" if kind == "resume" else kind

    def mcp_names(self, tool: str, payload: Json) -> tuple[str, ...]:
        return tools.mcp_readings(tool, "-")

    def with_result(self, event: HookEvent, payload: Json) -> HookEvent:
        said = str(at(payload, "tool_result", "text_result_for_llm") or "")
        if at(payload, "tool_result", "result_type") not in (None, "success"):
            return event._replace(status="failed", output=said)
        if event.command is None:
            return event._replace(status="passed")
        # The last line is its own note, such as <shellId: 1 completed with exit code 3>.
        output, _, note = said.rstrip().rpartition("\n")
        if ended := re.search(r"exit code (-?\d+)>$", note):
            status: Status = "passed" if ended[1] == "0" else "failed"
            return event._replace(status=status, background=False, output=output)
        is_running = bool(re.match(r"<.*(?:background|still running)", note))
        return event._replace(background=event.background or is_running, output=said)

    def why_disabled(self, root: str) -> str | None:
        folder = os.path.join(root, ".github", "copilot")
        paths = [os.path.join(folder, name) for name in ("settings.local.json", "settings.json")]
        paths += [os.path.join(self.home, name) for name in ("settings.json", "config.json")]
        return switched_off([*self.hook_files(root), *paths], ("disableAllHooks",), off=True)

    def transcript(self, event: HookEvent) -> str | None:
        # Only its stop names the file.
        usual = os.path.join(self.home, "session-state", event.session, "events.jsonl")
        return super().transcript(event) or usual

    def past_sessions(self, root: str) -> Iterator[tuple[str, str]]:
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
            advice = "set `git config gitlearn.model`, or run `gitlearn capture --history` yourself"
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


def _closing_words(transcript: str | None) -> str | None:
    """The agent's last message. None while the transcript has not been written that far."""
    for record in records_with(transcript, '"assistant.'):
        if record.get("agentId"):
            continue
        if record.get("type") == "assistant.turn_start" or at(record, "data", "toolRequests"):
            return None
        if record.get("type") == "assistant.message":
            return str(at(record, "data", "content") or "")
    return None if transcript else ""


def _session_of(folder: str) -> str:
    from uuid import NAMESPACE_URL, UUID, uuid5

    return str(UUID(bytes=uuid5(NAMESPACE_URL, folder).bytes, version=4))
