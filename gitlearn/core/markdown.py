"""Markdown's structure: lines, bullets, fences and headings."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

BULLET = re.compile(r"[ \t]*(?:[-*+]|\d{1,9}[.)])(?:[ \t]+|$)(?:\[[ xX]\][ \t]+)?")
_ATX = re.compile(r"#{1,6}(?:[ \t]|$)")
# Left for `re` to compile on first use, since most commands never need them.
_FENCE = r" {0,3}(`{3,}(?!.*`)|~{3,})"
_CHAT_FENCE = r"\s*(`{3,}(?!.*`)|~{3,}|\"\"\"(?!.*\"\"\"))"
_ENTRY_HEADING = r"^ {0,3}#{1,6}[ \t]*\\?\[([^\]\\]*)\\?\](?![(\[])"
_TOP_HEADING = r"^ {0,3}##?(?=\s|$)"
_COMMENT_START = r"(?m)^([ \t]*)<!--"


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them, without line ends."""
    return re.split(r"\r\n?|\n", text)


def unbulleted(line: str) -> str:
    """The line without its list marker and check box."""
    bullet = BULLET.match(line)
    return line[bullet.end() :] if bullet else line


def fence_after(line: str, fence: str, *, chat: bool = False) -> str:
    """The fence that is open after this line, given the one open before it. Empty for none.

    In `chat`, people indent a fence as they like, and also paste between triple quotes.
    """
    mark = line.strip()
    if not mark.startswith(("```", "~~~", '"""')):
        return fence
    found = re.match(_CHAT_FENCE if chat else _FENCE, line[:200])
    if not found:
        return fence
    if not fence:
        return found[1]
    closes = mark.startswith(fence) and not mark.strip(fence[0])
    return "" if closes else fence


def in_code(lines: list[str], *, chat: bool = False) -> list[bool]:
    """For each line, whether it belongs to a fenced code block."""
    fenced = []
    fence = ""
    for line in lines:
        was_open = bool(fence)
        fence = fence_after(line, fence, chat=chat)
        fenced.append(was_open or bool(fence))
    return fenced


def open_fence(lines: list[str]) -> str:
    """The fence that these lines leave unclosed, or an empty string."""
    fence = ""
    for line in lines:
        fence = fence_after(line, fence)
    return fence


def storable(text: str) -> str:
    """The text with nothing that would end an entry or swallow the next one."""
    # A comment that opens after the last `-->` is never closed.
    head, close, tail = text.strip().rpartition("-->")
    lines = split_lines(head + close + re.sub(_COMMENT_START, r"\1&lt;!--", tail))
    for index, is_code in enumerate(in_code(lines)):
        if not is_code:
            line = re.sub(_ENTRY_HEADING, r"#### (\1)", lines[index])
            lines[index] = re.sub(_TOP_HEADING, "####", line)
    return "\n".join([*lines, open_fence(lines)]).strip()


class Outline(NamedTuple):
    """Zero-based line numbers."""

    headings: list[int]
    fenced: set[int]
    unclosed_fence: int | None


def outline(lines: list[str]) -> Outline:
    """Find the top-level ATX headings and fences among lines that have no line ends."""
    text = "\n".join(lines) + "\n"
    has_fence = "```" in text or "~~~" in text
    has_indented_heading = " #" in text and re.search(r"(?m)^ {1,3}#", text)
    if has_fence or has_indented_heading:
        return _parsed_outline(text, lines)
    # With no fence and no indented heading, a line means the same wherever it stands.
    headings = [number for number, line in enumerate(lines) if line[:1] == "#" and _ATX.match(line)]
    return Outline(headings, set(), None)


def _parsed_outline(text: str, lines: list[str]) -> Outline:
    from mistune import BlockState

    state = BlockState()
    state.process(text)
    state.env.update(headings=[], fences=[])
    _parser().parse(state)

    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    fenced: set[int] = set()
    unclosed = None
    for start, end, marker in state.env["fences"]:
        first, last = bisect_right(starts, start) - 1, bisect_right(starts, end - 1) - 1
        fenced.update(range(first, last + 1))
        closing = lines[min(last, len(lines) - 1)].strip()
        if last == first or not closing.startswith(marker) or closing.strip(marker[0]):
            unclosed = first
    headings = [bisect_right(starts, start) - 1 for start in state.env["headings"]]
    return Outline(headings, fenced, unclosed)


@cache
def _parser() -> Any:
    from mistune import BlockParser, BlockState

    class Locator(BlockParser):
        """Mistune's tokens carry no positions, so note them as they go by."""

        def parse_atx_heading(self, m: re.Match[str], state: BlockState) -> int:
            if state.parent is None:
                state.env["headings"].append(m.start())
            return m.end() + 1

        def parse_fenced_code(self, m: re.Match[str], state: BlockState) -> int | None:
            end = super().parse_fenced_code(m, state)
            if end and state.parent is None:
                state.env["fences"].append((m.start(), end, m.group("fenced_2")))
            return end

        def parse_raw_html(self, m: re.Match[str], state: BlockState) -> None:
            # An HTML block runs to a blank line, and would swallow an entry that follows at once.
            return None

    parser = Locator()
    parser.rules = ["fenced_code", "atx_heading", "thematic_break", "list", "blank_line"]
    # Only the top level matters, so the inside of a list item need not be parsed.
    parser.list_rules = ["blank_line"]
    return parser
