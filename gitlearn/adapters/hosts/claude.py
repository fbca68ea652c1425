"""Claude Code."""

from __future__ import annotations

import os
from collections.abc import Iterator

from gitlearn.adapters.hosts.host import MCP_SERVER, Host, write_json


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    signs = (".claude", "CLAUDE.md")
    # It counts characters alone, and shows only a preview past 10,000.
    tokens = None
    hook_file = ".claude/settings.json"
    # Started in a subdirectory, it loads this file and not the other.
    private_hook_file = ".claude/settings.local.json"
    user_folder = "~/.claude"
    user_folder_variable = "CLAUDE_CONFIG_DIR"
    user_hook_file = "settings.json"
    matcher = "Bash|PowerShell|Read|Edit|MultiEdit|Write|NotebookEdit"
    servers = {".mcp.json": ("mcpServers", MCP_SERVER)}
    next_step = "Restart Claude Code and approve the gitlearn server when asked."

    def past_sessions(self) -> Iterator[tuple[str, str]]:
        return self._sessions_naming_cwd("projects/*/*.jsonl")

    def model_call(self, folder: str) -> tuple[list[str], dict[str, str]]:
        # Not --bare, which would also leave out a subscriber's login.
        settings = os.path.join(folder, "settings.json")
        write_json(settings, {"disableAllHooks": True, "autoMemoryEnabled": False})
        alone = ["--tools", "", "--strict-mcp-config", "--disable-slash-commands"]
        system = ["--system-prompt", "Follow the instructions in the message."]
        words = [
            "claude",
            "-p",
            "--no-session-persistence",
            "--settings",
            settings,
            *alone,
            *system,
        ]
        return words, {"CLAUDECODE": "", "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}
