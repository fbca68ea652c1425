"""The gitignore-style patterns that scope a learning."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

MAX_PATTERNS = 200


def expand_braces(pattern: str) -> list[str]:
    """Gitignore has no braces, but people write `*.{ts,tsx}` all the same. Stops past the limit."""
    done: list[str] = []
    todo = [pattern]
    while todo:
        current = todo.pop(0)
        found = re.search(r"\{([^{},]*,[^{}]*)\}", current)
        if found and len(done) + len(todo) < MAX_PATTERNS:
            head, tail = current[: found.start()], current[found.end() :]
            todo[:0] = [head + option.strip() + tail for option in found[1].split(",")]
        else:
            done.append(current)
    return done


@lru_cache(maxsize=4096)
def _spec(patterns: tuple[str, ...]) -> Any:
    from pathspec import GitIgnoreSpec

    lines = [line.removeprefix("./") for pattern in patterns for line in expand_braces(pattern)]
    if lines and all(line.startswith("!") for line in lines):
        lines.insert(0, "**")  # With nothing to take them from, exclusions would match no file.
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error):
        return None


def is_valid(patterns: list[str]) -> bool:
    return not patterns or _spec(tuple(patterns)) is not None


def matches(patterns: list[str], paths: Iterable[str]) -> bool:
    spec = _spec(tuple(patterns))
    return spec is not None and any(spec.match_file(path) for path in paths)


def in_scope(patterns: list[str], paths: list[str]) -> bool:
    """Whether a rule applies to work on these paths. A trailing slash marks a folder."""
    if not patterns or not paths or matches(patterns, paths):
        return True
    folders = [path for path in paths if path.endswith("/")]
    return any(_may_match_inside(pattern, folder) for pattern in patterns for folder in folders)


def _may_match_inside(pattern: str, folder: str) -> bool:
    if pattern.startswith("!"):
        return False
    if "/" not in pattern.rstrip("/"):
        return "*" in pattern
    fixed = re.split(r"[*?\[{\\]", pattern.removeprefix("./").lstrip("/"))[0]
    return fixed.startswith(folder) or folder.startswith(fixed)


def differ(patterns: list[str], others: list[str]) -> bool:
    """Two rules with different non-empty scopes may both be right."""
    return bool(patterns and others) and set(patterns) != set(others)
