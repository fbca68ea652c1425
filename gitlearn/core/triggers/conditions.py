"""Matching a rule's `branch` and `tool`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from gitlearn.core.triggers import patterns


def on_branch(branches: Sequence[str], branch: str | None) -> bool:
    """Whether a rule with these branches applies. With a detached HEAD, only one with none does."""
    if not branches:
        return True
    return branch is not None and any(patterns.is_whole(name, branch) for name in branches)


def is_call_of(pattern: str, name: str) -> bool:
    """Whether `SERVER/TOOL` names the MCP tool that a host calls `name`."""
    server, _, tool = _plain(pattern).rpartition("/")
    server = server or "*"
    name = _plain(name)
    if name.startswith("mcp:"):
        # Cursor does not say which server it is.
        return tool != "*" and patterns.is_whole(tool, name.removeprefix("mcp:"))
    if "/" in name:
        spelling = f"{server}/{tool}"
    elif name.startswith("mcp__"):
        spelling = f"mcp__{server}__{tool}"
    else:
        name = name.removeprefix("mcp_")
        spelling = f"{server}_{tool}"
    return patterns.is_whole(spelling, name)


def _plain(name: str) -> str:
    """Hosts change the letter case and the punctuation of names, each in its own way."""
    return re.sub(r"[-. ]", "_", name.lower())
