"""Codex CLI."""

from __future__ import annotations

from gitlearn.adapters.hosts.host import EVENTS, MCP_SERVER, Host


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

    def timeout(self, event: str) -> int:
        # It allows SessionEnd three seconds, and warns at each start about more.
        return 3 if event == "SessionEnd" else super().timeout(event)
