"""OpenCode, whose plugin turns its events into the common dialect."""

from __future__ import annotations

import os

from gitlearn.adapters.hosts.host import Host


class OpenCode(Host):
    name = "opencode"
    title = "OpenCode"
    signs = (".opencode", "opencode.json", "opencode.jsonc")
    tokens = None
    carries = ("prompt", "after-tool")
    hook_file = ".opencode/plugins/gitlearn.js"
    user_hook_file = "plugins/gitlearn.js"
    servers = {"opencode.json": ("mcp", {"type": "local", "command": ["gitlearn", "mcp"]})}
    next_step = "Restart OpenCode."

    @property
    def home(self) -> str:
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(config, "opencode")
