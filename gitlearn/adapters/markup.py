"""Line-level Markdown shared by imports and exports: fences, sentences and gitlearn's markers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from gitlearn.core.decoding import split_front_matter

BEGIN = "<!-- gitlearn:begin -->"
END = "<!-- gitlearn:end -->"
EXPORT = "<!-- gitlearn:export"

BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$)(?:\[[ xX]\][ \t]+)?")
CODE_SPAN = re.compile(r"``(?:[^`\n]|`(?!`)){1,500}``|`[^`\n]+`")
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})")
_ENTRY_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]*\\?\[([^\]\\]*)\\?\](?![(\[])")
_TOP_HEADING = re.compile(r"^ {0,3}##?(?=\s|$)")
_COMMENT_START = re.compile(r"^([ \t]*)<!--", re.M)
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?][*_\"')]{0,3}\s+|[。！？]")
_IMPORT = re.compile(rf"{CODE_SPAN.pattern}|(?<![^\W_])(@[\w./~\\-]*[\w/])")


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them, without a byte order mark or line ends."""
    return re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))


def unbulleted(line: str) -> str:
    """The line without its list marker and check box."""
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def _fences(lines: list[str]) -> Iterator[str]:
    """The fence that is open after each line, or an empty string."""
    fence = ""
    for line in lines:
        if match := _FENCE.match(line):
            if not fence:
                fence = match[1]
            elif match[1].startswith(fence) and line.strip() == match[1]:
                fence = ""
        yield fence


def in_code(lines: list[str]) -> list[bool]:
    """For each line, whether it belongs to a fenced code block."""
    fences = ["", *_fences(lines)]
    return [bool(fences[index] or fences[index + 1]) for index in range(len(lines))]


def open_fence(lines: list[str]) -> str:
    """The fence that these lines leave unclosed, or an empty string."""
    return ["", *_fences(lines)][-1]


def storable(text: str) -> str:
    """The text with nothing that would end an entry or swallow the next one."""
    head, close, tail = text.strip().rpartition("-->")
    lines = split_lines(head + close + _COMMENT_START.sub(r"\1&lt;!--", tail))
    lines = [
        line if code else _TOP_HEADING.sub("####", _ENTRY_HEADING.sub(r"#### (\1)", line))
        for line, code in zip(lines, in_code(lines), strict=True)
    ]
    return "\n".join([*lines, open_fence(lines)]).strip()


def sentences(text: str) -> list[str]:
    """The sentences of a paragraph, each on one line. Code spans are never split."""
    text = " ".join(text.split())
    masked = CODE_SPAN.sub(lambda span: "x" * len(span[0]), text)
    cuts = [0, *(match.end() for match in _SENTENCE_END.finditer(masked))]
    parts = (text[start:end].strip() for start, end in zip(cuts, [*cuts[1:], None], strict=True))
    return [part for part in parts if part]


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


def without_imports(text: str) -> str:
    """The text with each `@path` in backticks, where it no longer pulls in that file."""
    lines = text.split("\n")
    return "\n".join(
        line if code else _IMPORT.sub(lambda match: f"`{match[1]}`" if match[1] else match[0], line)
        for line, code in zip(lines, in_code(lines), strict=True)
    )
