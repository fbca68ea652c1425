"""Markup in agents' instruction files: gitlearn's export markers, and `@path` imports."""

from __future__ import annotations

import re

from gitlearn.core.decoding import split_front_matter
from gitlearn.core.markdown import in_code
from gitlearn.core.text import CODE_SPAN

BEGIN = "<!-- gitlearn:begin -->"
END = "<!-- gitlearn:end -->"
EXPORT = "<!-- gitlearn:export"

_IMPORT = re.compile(rf"{CODE_SPAN}|(?<![^\W_])(@[\w./~\\-]*[\w/])")


def markers(lines: list[str]) -> list[tuple[int, str]]:
    """The index and text of each block marker. One shown in a code fence is only an example."""
    return [
        (index, line.strip())
        for index, (line, code) in enumerate(zip(lines, in_code(lines), strict=True))
        if not code and line.strip() in (BEGIN, END)
    ]


def without_exported(lines: list[str]) -> list[str]:
    """The lines with exported blocks blanked. A block that lost its end runs to the last line."""
    found = dict(markers(lines))
    kept, inside = [], False
    for index, line in enumerate(lines):
        if index in found:
            inside = found[index] == BEGIN
        kept.append("" if inside or index in found else line)
    return kept


def is_export(text: str) -> bool:
    """Whether gitlearn wrote this whole file. Merely mentioning the marker does not count."""
    _, rest = split_front_matter(text)
    return rest.lstrip().startswith(EXPORT)


def listed(patterns: list[str]) -> str:
    return ", ".join(f"`{pattern}`" for pattern in patterns)


def without_imports(text: str) -> str:
    """The text with each `@path` in backticks, where it no longer pulls in that file."""
    lines = text.split("\n")
    for index, is_code in enumerate(in_code(lines)):
        if not is_code:
            lines[index] = _IMPORT.sub(_quoted_import, lines[index])
    return "\n".join(lines)


def _quoted_import(match: re.Match[str]) -> str:
    """The pattern matches code spans too, so that a path inside one is left as it is."""
    return f"`{match[1]}`" if match[1] else match[0]
