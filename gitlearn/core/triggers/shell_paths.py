"""Paths as a line of shell writes them."""

from __future__ import annotations

import posixpath
import re

# Stands for the repository's root in a command's folder.
ROOT = "/<root>"


def join(folder: str, path: str) -> str:
    """A path as a command in this folder means it."""
    if found := re.match(r"\$(?:\(.*\)|\{[^}]*\}|\w+)|`.*`", path):
        name = found[0].strip("$(){}`").lower()
        if re.search("tmp|temp(?!l)", name):
            return "/tmp" + path[found.end() :]
        # What cannot be known is taken for the root, which is what agents keep in a variable.
        return {"pwd": folder, "home": "~"}.get(name, ROOT) + path[found.end() :]
    if re.match(r"~|[A-Za-z]:[/\\]", path):
        return path
    joined = posixpath.join(folder, path)
    # Normalising would cancel the stand-in for the root, or `~`, against a `..`.
    return joined if joined.startswith((ROOT, "~")) else posixpath.normpath(joined)


def is_path(word: str) -> bool:
    """Whether a word could name a file, and does not depend on what is known only as it runs."""
    rest = re.sub(r"^\$(?:\{?(?:PWD|HOME)\b\}?|\(pwd\))", "", word)
    # Some frameworks' file names hold a `$`, as in `routes/$id.tsx`.
    return 0 < len(word) < 4096 and not re.search(r"^\$|\$[({]|[`\n\0]", rest)
