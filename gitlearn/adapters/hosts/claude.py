"""Claude Code."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gitlearn.adapters.configfiles.jsonc import read_settings
from gitlearn.adapters.files import head_of, write_json
from gitlearn.adapters.hosts.host import MCP_SERVER, CloudSetUp, Host, Json, switched_off
from gitlearn.adapters.hosts.model_call import ModelCall, other_provider
from gitlearn.core.hook_event import HookEvent, Status

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.loading import Loads
    from gitlearn.core.transcript import Origin


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    signs = (".claude", "CLAUDE.md")
    # It counts characters alone, and shows only a preview past 10,000.
    tokens = None
    can_ask = True
    hook_file = ".claude/settings.json"
    # Started in a subdirectory, it loads this file and not the other.
    private_hook_file = ".claude/settings.local.json"
    user_folder = "~/.claude"
    user_folder_variable = "CLAUDE_CONFIG_DIR"
    user_hook_file = "settings.json"
    matcher = "Bash|PowerShell|Monitor|Read|Edit|MultiEdit|Write|NotebookEdit|mcp__.*"
    earlier_matcher = "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit"
    servers = {".mcp.json": ("mcpServers", MCP_SERVER)}
    cloud = CloudSetUp("the setup script of its environment, at claude.ai/code")
    next_step = "Restart Claude Code."
    server_step = "Approve the gitlearn server when asked."
    provider_variables = (
        "ANTHROPIC_BASE_URL",
        "CLAUDE_CODE_USE_BEDROCK",
        "CLAUDE_CODE_USE_VERTEX",
        "CLAUDE_CODE_USE_FOUNDRY",
    )

    def loads(self, root: str, start: str) -> Loads:
        from gitlearn.adapters.hosts.loading import Loads, RuleFolder  # Few tool calls need it.

        settings = self.hook_files(root)
        excluded: list[str] = []
        for path in settings:
            patterns = read_settings(path).get("claudeMdExcludes")
            if isinstance(patterns, list):
                excluded += map(str, patterns)
        return Loads(
            names=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"),
            fallback=("AGENTS.md",) if _reads_agents_md() else (),
            above_root=True,
            personal_file=os.path.join(self.home, "CLAUDE.md"),
            nested="read",
            import_depth=4,
            asks_for_outside=True,
            rule_folders=[RuleFolder(".claude/rules", ".md", loads_unmarked=True)],
            excluded=excluded,
            settings=settings,
        )

    def loads_from(self, event: HookEvent) -> str | None:
        if os.environ.get("CLAUDE_CODE_DISABLE_CLAUDE_MDS"):
            return None
        if event.subagent and event.subagent_type in ("", "Explore", "Plan"):
            return None
        # The event's folder follows the agent's `cd`.
        return os.environ.get("CLAUDE_PROJECT_DIR") or event.directory

    def version_mark(self) -> str:
        return str(_reads_agents_md())

    def other_sender(self, payload: Json) -> str | None:
        if "cursor_version" in payload:
            return "cursor"
        # Only Copilot's events carry a time.
        return "copilot" if "timestamp" in payload else None

    def mcp_names(self, tool: str, payload: Json) -> tuple[str, ...]:
        # It puts this before a server that comes from a plugin, or from the person's account.
        plain = re.sub(r"^mcp__(?:plugin_[^_]+|claude_ai)_", "mcp__", tool)
        names = super().mcp_names(plain, payload) + super().mcp_names(tool, payload)
        return tuple(dict.fromkeys(names))

    def with_result(self, event: HookEvent, payload: Json) -> HookEvent:
        if payload.get("tool_name") == "Monitor":
            event = event._replace(background=True)
        return super().with_result(event, payload)

    def late_status(self, event: HookEvent, call: str) -> Status | None:
        from gitlearn.adapters.hosts.recent import records_with  # Few tool calls need it.

        for record in records_with(self.transcript(event), f"<tool-use-id>{call}</tool-use-id>"):
            if ended := re.search(r"<status>(\w+)</status>", str(record)):
                has_error = re.search(r"exit code [1-9]\d*\)?</summary>", str(record))
                return "passed" if ended[1] == "completed" and not has_error else "failed"
        return None

    def why_disabled(self, root: str) -> str | None:
        return switched_off(self.hook_files(root), ("disableAllHooks",), off=True)

    def past_sessions(self, root: str) -> Iterator[tuple[str, str]]:
        return self._sessions_naming_cwd("projects/*/*.jsonl")

    def check_provider(self, origin: Origin, root: str) -> None:
        # Its hooks inherit the variables that a project's settings give. A terminal does not.
        project = head_of(os.path.join(root, self.hook_file))
        project += head_of(os.path.join(root, self.private_hook_file))
        for name in self.provider_variables:
            values = re.findall(rf'"{name}"\s*:\s*"?([^",\s}}]+)', project)
            if values and os.environ.get(name) != values[-1]:
                raise other_provider(f"This project sets {name} for Claude Code only")
        if origin.model and "claude" not in origin.model:
            personal = head_of(os.path.join(self.home, self.user_hook_file))
            if not any(name in os.environ or name in personal for name in self.provider_variables):
                raise other_provider(f"The provider of {origin.model} is not set up here")

    def models_for(self, own: str | None) -> list[str | None]:
        return [own] if own and "claude" not in own else ["sonnet", own]

    def model_call(self, call: ModelCall) -> tuple[list[str], dict[str, str]]:
        # Not --bare, which would also leave out a subscriber's login.
        settings = os.path.join(call.folder, "settings.json")
        write_json(settings, {"disableAllHooks": True, "autoMemoryEnabled": False})
        words = ["claude", "-p", "--no-session-persistence", "--settings", settings]
        words += ["--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
        words += ["--system-prompt", "Follow the instructions in the message."]
        if call.model:
            words.append(f"--model={call.model}")
        if call.schema:
            words += ["--json-schema", json.dumps(call.schema), "--output-format", "json"]
        return words, {
            "CLAUDECODE": "",
            "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
            "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
        }

    def model_reply(self, printed: str) -> str:
        try:
            result = json.loads(printed)
        except ValueError:
            return printed
        if isinstance(result, list) and result:
            result = result[-1]  # With the `verbose` setting it prints every message.
        if not isinstance(result, dict) or result.get("type") != "result":
            return printed
        if result.get("structured_output") is not None:
            return json.dumps(result["structured_output"], ensure_ascii=False)
        return str(result.get("result") or result.get("subtype") or "")

    def model_advice(self, printed: str) -> str | None:
        if "Not logged in" not in printed:
            return None
        return (
            "Claude Code hides CLAUDE_CODE_OAUTH_TOKEN from hooks and from its shell, so with "
            "that login run `gitlearn capture --history` in a terminal; otherwise run `claude` "
            "and log in"
        )


def _reads_agents_md() -> bool:
    version = re.match(r"claude-code_(\d+)-(\d+)-(\d+)", os.environ.get("AI_AGENT", ""))
    if version:
        return tuple(map(int, version.groups())) >= (2, 1, 277)
    # A version that gives its hooks a project but not its number is older still.
    return "CLAUDE_PROJECT_DIR" not in os.environ
