"""The gitignore-style patterns that scope a rule."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

MAX_PATTERNS = 200

# For each pattern: itself, text that every match holds, its expression, and False for a `!`.
Scope = list[tuple[str, str, str, bool]]
_NOWHERE: Scope = [("", "", "", False)]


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
def _compiled(patterns: tuple[str, ...]) -> Scope | None:
    # A tool call matches stored scopes, and should not pay for this import.
    from pathspec import GitIgnoreSpec

    lines = []
    for pattern in patterns:
        lines += [line.removeprefix("./") for line in expand_braces(pattern)]
    if lines and all(line.startswith("!") for line in lines):
        lines.insert(0, "**")  # With nothing to take them from, exclusions would match no file.
    scope = []
    for line in lines:
        try:
            read: list[Any] = list(GitIgnoreSpec.from_lines([line]).patterns)
        except (ValueError, re.error):
            return None
        fixed = re.split(r"\[.*\]|[*?\\\[]", line.strip().removeprefix("!"))
        needle = max((part.strip("/") for part in fixed), key=len)
        scope += [(line, needle, p.regex.pattern, p.include) for p in read if p.regex]
    return scope


def compiled(patterns: list[str]) -> Scope:
    """A scope that can be stored, and matched without loading pathspec."""
    return (_compiled(tuple(patterns)) or _NOWHERE) if patterns else []


def holds(scope: Scope, path: str) -> bool:
    """The last pattern that matches decides."""
    for _, needle, expression, include in reversed(scope):
        if needle in path and re.search(expression, path):
            return include
    return False


def is_valid(patterns: list[str]) -> bool:
    return not patterns or _compiled(tuple(patterns)) is not None


def matches(patterns: list[str], paths: Iterable[str]) -> bool:
    scope = compiled(patterns)
    return any(holds(scope, path) for path in paths)


def in_scope(patterns: list[str], paths: list[str]) -> bool:
    """Whether a rule applies to work on these paths. With none of either, it does."""
    return not patterns or not paths or any(reaches(compiled(patterns), path) for path in paths)


def reaches(scope: Scope, path: str) -> bool:
    """Whether a scope holds a file, or may hold one in a folder, which ends in a slash."""
    is_folder = path.endswith("/")
    return holds(scope, path) or (is_folder and any(_may_match_inside(p[0], path) for p in scope))


def _may_match_inside(pattern: str, folder: str) -> bool:
    if pattern.startswith("!"):
        return False
    if "/" not in pattern.rstrip("/"):
        return "*" in pattern
    fixed = re.split(r"[*?\[{\\]", pattern.removeprefix("./").lstrip("/"))[0]
    return fixed.startswith(folder) or folder.startswith(fixed)


def under(folder: str, patterns: list[str]) -> list[str]:
    """A folder's own patterns, as they read from the root."""
    prefix = "/" + re.sub(r"[\[\]*?]", r"\\\g<0>", folder)

    moved = []
    # With nothing to take them from, exclusions would match no file.
    if all(pattern.startswith("!") for pattern in patterns):
        moved.append(prefix)
    for pattern in patterns:
        sign = "!" if pattern.startswith("!") else ""
        plain = pattern.removeprefix("!").removeprefix("./")
        depth = "" if "/" in plain.rstrip("/") else "**/"
        moved.append(sign + prefix + depth + plain.lstrip("/"))
    return moved


def inside(folder: str, patterns: list[str]) -> list[str] | None:
    """The reverse of `under`. None unless all the patterns lie in the folder."""
    plain = [pattern.lstrip("/") for pattern in patterns]
    if not plain or not all(f"{pattern}/".startswith(folder) for pattern in plain):
        return None
    own = [pattern[len(folder) :] for pattern in plain]
    if "" in own or "**" in own:
        return []
    return [pattern if "/" in pattern.rstrip("/") else f"/{pattern}" for pattern in own]


def differ(patterns: list[str], others: list[str]) -> bool:
    """Two rules with different non-empty scopes may both be right."""
    return bool(patterns and others) and set(patterns) != set(others)


class Paths:
    """Many paths, held so that a scope is tried only on those that hold its fixed text."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._text = "\0" + "".join(f"{path}\0" for path in paths)

    def within(self, patterns: list[str]) -> Iterator[str]:
        scope, text = compiled(patterns), self._text
        for needle in dict.fromkeys(needle for _, needle, _, include in scope if include):
            position = text.find(needle, 1)
            while 0 < position < len(text):
                end = text.index("\0", position)
                path = text[text.rindex("\0", 0, position) + 1 : end]
                if holds(scope, path):
                    yield path
                position = text.find(needle, end + 1)

    def any_within(self, patterns: list[str]) -> bool:
        return next(self.within(patterns), None) is not None
