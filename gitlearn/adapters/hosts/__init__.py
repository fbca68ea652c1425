"""The coding agents that gitlearn connects to. Each is one module, behind `Host`."""

from __future__ import annotations

from typing import Any

from gitlearn.adapters.hosts.claude import Claude
from gitlearn.adapters.hosts.codex import Codex
from gitlearn.adapters.hosts.copilot import Copilot
from gitlearn.adapters.hosts.cursor import Cursor
from gitlearn.adapters.hosts.gemini import Gemini
from gitlearn.adapters.hosts.host import Host
from gitlearn.adapters.hosts.opencode import OpenCode

HOSTS: dict[str, Host] = {
    host.name: host for host in (Claude(), Codex(), Cursor(), Copilot(), Gemini(), OpenCode())
}


def sender(name: str | None, payload: dict[str, Any]) -> Host:
    """The host that sent an event to a hook line which was written for the host `name`."""
    # Copilot also runs Claude Code's hooks. Only its events carry a time.
    if name == "claude" and "timestamp" in payload:
        return HOSTS["copilot"]
    host = HOSTS.get(name or "")
    return host if host and host.events else Host()
