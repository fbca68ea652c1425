"""Claude Code."""

from __future__ import annotations

from gitlearn.adapters.hosts.host import MCP_SERVER, Host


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
