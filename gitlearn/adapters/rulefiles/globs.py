"""Path scopes, between gitignore patterns and the root-relative globs of other tools."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import chain

from gitlearn.core.errors import GitlearnError
from gitlearn.core.scopes import MAX_PATTERNS, expand_braces

# A route's folder or file in Next.js and its like, such as `[id]`: that is no character class.
_ROUTE_FOLDER = re.compile(
    r"(?<![^/])\[\[?(?:\.\.\.)?[a-z]\w+\]\]?(?=/|$|\.(?:[jt]sx?|vue|astro)$)"
)
_LIST_ITEM = re.compile(r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|[^,\n])+")


def split_globs(text: str, where: str) -> list[str]:
    """The globs of a comma-separated list, with braces expanded."""
    items = [item.strip(" \t\"'") for item in _LIST_ITEM.findall(text)]
    globs = []
    for item in items:
        globs += expand_braces(item)
    if len(globs) > MAX_PATTERNS:
        raise GitlearnError(
            "scope", f"{where} has over {MAX_PATTERNS} path patterns: use broader ones."
        )
    return [glob for glob in dict.fromkeys(globs) if glob]


def to_gitignore(glob: str, folder: str, *, rooted: bool) -> str:
    """A glob of a rule file in `folder`. If `rooted`, `*.py` matches its top level only."""
    if glob.startswith("!"):
        return "!" + to_gitignore(glob.lstrip("!"), folder, rooted=rooted)
    # Copilot's own examples write `**.js` for `**/*.js`.
    glob = re.sub(r"(^|/)\*\*(?=[^/*])", r"\1**/*", glob)
    glob = _ROUTE_FOLDER.sub(lambda found: re.sub(r"[\[\]]", r"\\\g<0>", found[0]), glob)
    glob = glob[1:] if glob.startswith("./") else glob
    # In gitignore, a pattern with no slash but a final one matches at any depth.
    any_depth = "/" not in glob.rstrip("/")
    if folder and any_depth and not rooted:
        return f"{folder}/**/{glob.lstrip('/')}"
    if folder:
        return f"{folder}/{glob.lstrip('/')}"
    if any_depth and rooted and glob != "**":
        return f"/{glob}"
    return glob


def from_gitignore(patterns: Iterable[str]) -> list[str]:
    """Globs that match the same files, or more: exclusions cannot be expressed and are dropped."""
    globs = []
    for pattern in chain.from_iterable(map(expand_braces, patterns)):
        if pattern.startswith("!"):
            continue
        # The tools split on commas, expand braces, and differ in how they quote.
        glob = re.sub(r"\\([\[\]*?])", r"[\1]", pattern.strip("/")).replace("\\", "")
        glob = re.sub(r"[,{}\"':#\x00-\x1f\x7f-\x9f\u2028\u2029]", "?", glob) or "**"
        if "/" not in pattern.rstrip("/") and glob != "**":
            glob = f"**/{glob}"
        name = glob.rpartition("/")[2]
        if name == "**" or not pattern.endswith("/"):
            globs.append(glob)
        # Any name may be a folder, whose contents gitignore includes; `*.py` hardly is one.
        if name != "**" and (pattern.endswith("/") or "*." not in name):
            globs.append(f"{glob}/**")
    return list(dict.fromkeys(globs))
