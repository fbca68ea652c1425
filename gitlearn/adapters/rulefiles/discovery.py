"""Where other tools keep their rules."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable

from gitlearn.adapters.hosts import HOSTS

# Below the root only capitals count, since docs/agents.md and docs/gemini.md are ordinary pages.
_TEAM = re.compile(
    r"^(?:\.claude/)?(?:agents|claude|gemini)\.md$|/(?-i:AGENTS|CLAUDE|GEMINI)\.md$"
    r"|(?:^|/)(?:\.(?:cursor|windsurf|cline)rules|\.coderabbit\.ya?ml"
    r"|\.(?:claude|cursor|windsurf)/rules/.*\.mdc?|\.clinerules/.*\.(?:md|txt)|\.cursor/bugbot\.md"
    r"|\.github/(?:copilot-instructions|instructions/.*\.instructions)\.md|\.kiro/steering/.*\.md"
    r"|\.mulch/expertise/.*\.jsonl)$",
    re.I,
)
# A tool's folder, or something in it: any of these may be a link to a folder of rules.
_IN_TOOL_FOLDER = re.compile(
    r"(?:^|/)(?:\.(?:claude|cursor|windsurf|kiro|clinerules)|\.github/instructions)(?:/|$)"
)
# Other people's code, samples, and what gitlearn itself exported.
_NOT_OURS = re.compile(
    r"(?:^|/)(?:node_modules|vendor|third[_-]party|fixtures|testdata|(?:rules|instructions)/gitlearn)/"
)
_PRIVATE = re.compile(r"\.local\.md$|^agents\.override\.md$", re.I)


def is_team_file(path: str) -> bool:
    return bool(_TEAM.search(path)) and not _NOT_OURS.search(path) and not is_private(path)


def team_files(paths: Iterable[str]) -> list[str]:
    """Those of a repository's files that hold its rules, the nearest to the root first."""
    return sorted(set(filter(is_team_file, paths)), key=lambda path: (path.count("/"), path))


def through_links(paths: list[str], target_of: Callable[[str], str | None]) -> list[str]:
    """More names for files, as seen through a link such as `.claude/rules` to another folder."""
    names = []
    for link in filter(_IN_TOOL_FOLDER.search, paths):
        target = target_of(link)
        if target:
            inside = [path for path in paths if path.startswith(target + "/")]
            names += [link + path.removeprefix(target) for path in inside]
    return names


def is_private(path: str) -> bool:
    return bool(_PRIVATE.search(os.path.basename(path)))


def private_places(root: str) -> list[str]:
    """One person's own rules for this repository: a file's name, or a folder's full path."""
    memory = os.path.join(
        HOSTS["claude"].home, "projects", re.sub(r"[^A-Za-z0-9]", "-", root), "memory"
    )
    found = sorted(filter(is_private, os.listdir(root)))
    if os.path.isdir(memory) and os.listdir(memory):
        found.append(memory)
    return found
