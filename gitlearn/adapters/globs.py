"""Path scopes, between gitignore patterns and the root-relative globs of other tools."""

from __future__ import annotations

import re
from collections.abc import Iterable

from gitlearn.core.errors import GitlearnError

MAX_PATTERNS = 200
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_LIST_ITEM = re.compile(r"(?:\{(?:[^{}]|\{[^{}]*\})*\}|[^,\n])+")


def split_globs(text: str, where: str) -> list[str]:
    """The globs of a comma-separated list, with braces expanded."""
    pending = [item.strip(" \t\"'") for item in reversed(_LIST_ITEM.findall(text))]
    globs = []
    while pending:
        glob = pending.pop()
        if match := _BRACES.search(glob):
            head, tail = glob[: match.start()], glob[match.end() :]
            pending += [head + choice.strip() + tail for choice in reversed(match[1].split(","))]
        else:
            globs.append(glob)
        if len(globs) + len(pending) > MAX_PATTERNS:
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
    glob = glob[1:] if glob.startswith("./") else glob
    floats = "/" not in glob.rstrip("/")
    if folder:
        return f"{folder}/{'**/' if floats and not rooted else ''}{glob.lstrip('/')}"
    return f"/{glob}" if floats and rooted and glob != "**" else glob


def from_gitignore(patterns: Iterable[str]) -> list[str]:
    """Globs that match the same files, or more: exclusions cannot be expressed and are dropped."""
    globs = []
    for pattern in patterns:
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
