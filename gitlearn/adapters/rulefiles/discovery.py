"""Where other tools keep their rules."""

from __future__ import annotations

import os
import re

from gitlearn.adapters.hosts import HOSTS

_TEAM = re.compile(
    r"(?:^|/)(?:(?:agents|claude|gemini)\.md|\.(?:cursor|windsurf|cline)rules|\.coderabbit\.ya?ml"
    r"|\.(?:claude|cursor|windsurf)/rules/.*\.mdc?|\.clinerules/.*\.(?:md|txt)|\.cursor/bugbot\.md"
    r"|\.github/(?:copilot-instructions|instructions/.*\.instructions)\.md|\.kiro/steering/.*\.md"
    r"|\.mulch/expertise/.*\.jsonl)$",
    re.I,
)
# Other people's code, samples, and what gitlearn itself exported.
_NOT_OURS = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third[_-]party|fixtures|testdata|(?:rules|instructions)/gitlearn)/"
)
_PRIVATE = re.compile(r"\.local\.md$|^agents\.override\.md$", re.I)


def team_files(paths: list[str]) -> list[str]:
    """Those of a repository's files that hold its rules, the nearest to the root first."""
    found = [path for path in paths if _TEAM.search(path) and not _NOT_OURS.search(path)]
    return sorted((p for p in found if not is_private(p)), key=lambda path: (path.count("/"), path))


def is_private(path: str) -> bool:
    return bool(_PRIVATE.search(os.path.basename(path)))


def private_places(root: str) -> list[str]:
    """One person's own rules for this repository: a file's name, or a folder's full path."""
    memory = os.path.join(
        HOSTS["claude"].home, "projects", re.sub(r"[^A-Za-z0-9]", "-", root), "memory"
    )
    found = sorted(filter(is_private, os.listdir(root)))
    return found + [memory] * (os.path.isdir(memory) and bool(os.listdir(memory)))
