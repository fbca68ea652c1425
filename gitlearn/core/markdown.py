"""Where a markdown text's headings and fences are."""

from __future__ import annotations

import re
from bisect import bisect_right
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

_ATX = re.compile(r"#{1,6}(?:[ \t]|$)")


class Outline(NamedTuple):
    """Zero-based line numbers."""

    headings: list[int]
    fenced: set[int]
    unclosed_fence: int | None


def outline(lines: list[str]) -> Outline:
    """Find the top-level ATX headings and fences among lines that have no line ends."""
    text = "\n".join(lines) + "\n"
    if "```" in text or "~~~" in text or (" #" in text and re.search(r"(?m)^ {1,3}#", text)):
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
