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
    server, _, tool = _plain(pattern).rpartition("/")
    for reading in readings:
        called_server, _, called_tool = _plain(reading).rpartition("/")
        if not patterns.is_whole(tool, called_tool):
            continue
        # Where the host hides the server, `github/*` must not stand for every tool there is.
        if not server or patterns.is_whole(server, called_server):
            return True
        if not called_server and tool != "*":
            return True
    return False


def _plain(name: str) -> str:
    """Hosts change the letter case and the punctuation of names, each in its own way."""
    return re.sub(r"[-. ]", "_", name.lower())
