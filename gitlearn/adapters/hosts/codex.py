"""Codex CLI."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from gitlearn.adapters.files import replace_file
from gitlearn.adapters.hosts.host import EVENTS, MCP_SERVER, Host, head_of, write_json
from gitlearn.adapters.hosts.model_call import ModelCall

_TOOL_FEATURES = (
    "hooks shell_tool unified_exec multi_agent apps plugins view_image image_generation goals "
    "browser_use computer_use sleep_tool tool_suggest memories shell_snapshot code_mode_host"
)


class Codex(Host):
    name = "codex"
    title = "Codex"
    signs = (".codex", "AGENTS.md")
    events = EVENTS
    hook_file = ".codex/hooks.json"
    user_folder = "~/.codex"
    user_folder_variable = "CODEX_HOME"
    user_hook_file = "hooks.json"
    servers = {".codex/config.toml": ("mcp_servers", MCP_SERVER)}
    next_step = (
        "Restart Codex, trust this project, and trust each gitlearn hook in /hooks: "
        "until then it skips them without a word."
    )
    provider_variables = ("OPENAI_BASE_URL", "CODEX_HOME")

    def timeout(self, event: str) -> int:
        # It allows SessionEnd three seconds, and warns at each start about more.
        return 3 if event == "SessionEnd" else super().timeout(event)

    def past_sessions(self) -> Iterator[tuple[str, str]]:
        return self._sessions_naming_cwd("sessions/**/rollout-*.jsonl")

    def models_for(self, own: str | None) -> list[str | None]:
        # Any other model is mid-sized already, or belongs to a provider with names of its own.
        return [own] if own and "astra" not in own else ["gpt-6.2-sol", own]

    def model_call(self, call: ModelCall) -> tuple[list[str], dict[str, str]]:
        # The user's config names their provider, so it is read and each of its servers turned off.
        config = head_of(os.path.join(self.home, "config.toml"))
        servers = re.findall(r"""(?m)^\s*\[mcp_servers\.["']?([\w-]+)""", config)
        settings = [f"features.{name}=false" for name in _TOOL_FEATURES.split()]
        settings += [f"mcp_servers.{name}.enabled=false" for name in dict.fromkeys(servers)]
        settings += ["web_search=disabled", "agents.enabled=false", "notify=[]"]
        # Its usual instructions would cost more than the whole question.
        brief = os.path.join(call.folder, "brief.md")
        replace_file(brief, b"Follow the instructions in the message.")
        settings += ["model_instructions_file=brief.md", "include_environment_context=false"]
        if call.provider:
            # If the person's own config does not define it, Codex stops before it sends anything.
            settings.append(f"model_provider={call.provider}")
        words = ["codex", "exec", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"]
        for setting in settings:
            words += ["-c", setting]
        if call.model:
            words.append(f"--model={call.model}")
        if call.schema:
            write_json(os.path.join(call.folder, "schema.json"), call.schema)
            words += ["--output-schema", "schema.json"]
        return [*words, "-"], {}
