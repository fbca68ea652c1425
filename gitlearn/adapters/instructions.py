"""Quick readings of an instruction file, by line: its `@` imports, and its plain statements."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator

from gitlearn.adapters import markup
from gitlearn.core import markdown
from gitlearn.core.decoding import split_front_matter
from gitlearn.core.text import CODE_SPAN, sentences

# Headings, table rows, rulers, and lines that hold only a tag or an @import.
_NOT_PROSE = re.compile(r"#{1,6}(?:\s|$)|\||[-=*_ ]+$|<[^<>]*>$|@\S+$|```|~~~")
_COMMENT = re.compile(r"^ *<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()]*\)")
_BOLD = re.compile(r"(?<![\w/`])\*\*(?!/)([^*]+)\*\*")
# The files and folders at the root that hold rules for the whole repository.
USUAL_PLACES = (
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    ".claude/CLAUDE.md",
    ".claude/rules",
    ".cursor/rules",
    ".windsurf/rules",
    ".kiro/steering",
    ".github/copilot-instructions.md",
    ".github/instructions",
)


def names_a_line(text: str) -> bool:
    """Whether a text is only a place, such as `AGENTS.md:28`."""
    return re.fullmatch(r"\S+(?:\.mdc?|rules):\d+", text) is not None


def imports_of(path: str, text: str) -> list[str]:
    """The markdown files that a file brings in with `@`, as paths beside its own."""
    prose = re.sub(CODE_SPAN, "", "\n".join(_prose_lines(re.sub(r"(?m)^@", "- @", text))))
    named = re.findall(r"(?<!\S)@(\.{0,2}[\w.-][\w./-]*\.md)\b", prose)
    return [posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) for name in named]


def with_imports(paths: list[str], read: Callable[[str], str]) -> dict[str, str]:
    """Each file's text, and that of all that it imports, as many hops deep as Claude Code goes."""
    texts: dict[str, str] = {}
    for _ in range(5):
        imported = []
        for path in paths:
            if path not in texts:
                texts[path] = read(path)
                imported += imports_of(path, texts[path])
        paths = imported
    return texts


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
