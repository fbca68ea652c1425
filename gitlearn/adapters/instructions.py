"""What an agent has already been told. Capture reads this each time, so it parses by line."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitlearn.adapters import markup
from gitlearn.core import markdown
from gitlearn.core.decoding import split_front_matter
from gitlearn.core.text import sentences

# Headings, table rows, rulers, and lines that hold only a tag or an @import.
_NOT_PROSE = re.compile(r"#{1,6}(?:\s|$)|\||[-=*_ ]+$|<[^<>]*>$|@\S+$|```|~~~")
_COMMENT = re.compile(r"^ *<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_BOLD = re.compile(r"(?<![\w/`])\*\*(?!/)([^*]+)\*\*")


def standing_rules(text: str) -> list[str]:
    """Each bullet and each sentence as a plain statement, leaving out gitlearn's own exports."""
    if markup.is_export(text):
        return []
    statements = []
    for is_bullet, lines in _passages(text):
        plain = _BOLD.sub(r"\1", _LINK.sub(r"\1", " ".join(lines)))
        parts = sentences(plain)
        if is_bullet:
            statements.append(" ".join(parts))
        statements += parts
    return [statement for statement in dict.fromkeys(statements) if statement]


def _passages(text: str) -> Iterator[tuple[bool, list[str]]]:
    """The lines of each bullet (True) and paragraph (False)."""
    is_bullet, passage = False, list[str]()
    for line in [*_prose_lines(text), ""]:
        bullet = markdown.BULLET.match(line)
        if bullet or not line:
            yield is_bullet, passage
            is_bullet, passage = bool(bullet), []
        passage.append(markdown.unbulleted(line))


def _prose_lines(text: str) -> list[str]:
    _, rest = split_front_matter(text)
    lines = markup.without_exported(rest.split("\n"))
    # Stripped first, so that a fence is seen however deep in a list it sits.
    lines = [line.lstrip("> \t").rstrip() for line in lines]
    fenced = markdown.in_code(lines)
    prose = ("" if is_code else line for line, is_code in zip(lines, fenced, strict=True))
    visible = _COMMENT.sub("", "\n".join(prose)).split("\n")
    return ["" if _NOT_PROSE.match(line) else line for line in visible]
