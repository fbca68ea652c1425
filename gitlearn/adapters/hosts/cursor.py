"""Cursor, which gets its rules from exports and MCP."""

from __future__ import annotations

from gitlearn.adapters.hosts.host import MCP_SERVER, Host


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    signs = (".cursor", ".cursorrules")
    events = {}
    servers = {".cursor/mcp.json": ("mcpServers", MCP_SERVER)}
    next_step = (
        "Enable the gitlearn server in Cursor's MCP settings, and run `gitlearn export cursor`."
    )
