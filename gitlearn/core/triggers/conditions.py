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


def is_call_of(pattern: str, readings: Sequence[str]) -> bool:
    """Whether a rule's `SERVER/TOOL` names the MCP tool, in any reading of the host's name."""
    server, tool = _server_and_tool(pattern)
    if not server:
        return False
    for reading in readings:
        called_server, called_tool = _server_and_tool(reading)
        if not patterns.is_whole(tool, called_tool):
            continue
        # Where the host hides the server, `github/*` must not stand for every tool there is.
        if patterns.is_whole(server, called_server):
            return True
        if not called_server and tool != "*":
            return True
    return False


def why_no_branch(pattern: str) -> str | None:
    """Why no branch could have this name."""
    if re.search(r"[\s~^:?\[]|\.\.|^[-!/]|/$", pattern):
        return "it is not a branch's name, in which only * is a wildcard"
    if pattern.startswith(("refs/", "origin/")):
        return "a branch is named without refs/heads/ or its remote"
    return None


def why_no_tool(pattern: str) -> str | None:
    """Why no MCP tool could have this name."""
    server, tool = _server_and_tool(pattern)
    if not server or not tool or re.search(r"[()]", tool):
        return "an MCP tool is written SERVER/TOOL, such as github/merge_* or */delete_file"
    return None


def _server_and_tool(name: str) -> tuple[str, str]:
    """Hosts change the letter case and the punctuation of names, each in its own way."""
    plain = re.sub(r"[-. ]", "_", name.lower())
    # People copy a name as Claude Code and Codex show it.
    if plain.startswith("mcp__") and "/" not in plain:
        server, _, tool = plain.removeprefix("mcp__").partition("__")
        return server, tool or "*"
    server, _, tool = plain.rpartition("/")
    return server, tool
