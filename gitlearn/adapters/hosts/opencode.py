"""OpenCode, whose plugin turns its events into the common dialect."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator

from gitlearn.adapters.hosts.host import Host, head_of
from gitlearn.core.hook_event import HookEvent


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

    @property
    def _database(self) -> str:
        data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
        return os.path.join(data, "opencode", "opencode.db")

    def transcript(self, moment: HookEvent) -> str | None:
        return super().transcript(moment) or f"{self._database}#{moment.session}"

    def past_sessions(self) -> Iterator[tuple[str, str]]:
        from gitlearn.adapters.transcripts import opencode

        for session, folder in opencode.sessions(self._database):
            yield f"{self._database}#{session}", folder

    def model_call(self, folder: str) -> tuple[list[str], dict[str, str]]:
        # Each server in the user's config has a type, and must be turned off by its name.
        config = "".join(map(head_of, self._files("opencode.json*")))
        entry = r'"([^"]+)"\s*:\s*\{(?:[^{}]|\{[^{}]*\})*?"type"\s*:\s*"(?:local|remote)"'
        servers = {
            name: {"enabled": False} for name in re.findall(entry, config.partition('"mcp"')[2])
        }
        settings = {"permission": {"*": "deny"}, "mcp": servers, "share": "disabled"}
        env = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "OPENCODE_DB": ":memory:"}
        return ["opencode", "run", "--pure", "--title", "gitlearn"], env
