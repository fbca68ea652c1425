"""Matching a rule's `adds` against the lines that a change adds to a file."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from gitlearn.core.triggers import patterns

ALLOW = "gitlearn:allow"
# A longer file is not lexed, so a match in one of its comments or strings counts.
MAX_LEXED_CHARACTERS = 4 * 2**20
# A rule has to be able to quote what it forbids.
_RULE_FILES = (
    r"(^|/)(\.gitlearn/|(rules|instructions)/gitlearn/|(AGENTS|CLAUDE)\.md$)|\.learnings\.md$"
)
_PROSE = ("md", "markdown", "mdx", "rst", "txt")
_LEXED_AS = {"mts": "ts", "cts": "ts", "svelte": "ts"}
_APOSTROPHES = 200


class Addition:
    """A file's text after a change, and which of its lines are new."""

    def __init__(self, path: str, before: str, after: str, old_path: str | None = None) -> None:
        self.path = path
        # Where a renamed file was.
        self.old_path = old_path or path
        self.before, self.after = (text.removeprefix("\ufeff") for text in (before, after))
        self.lines = self.after.split("\n")

    @cached_property
    def new(self) -> list[int]:
        """The places of the new lines. One that only moved, or was indented, is not new."""
        old = [line.strip() for line in self.before.split("\n")]
        now = [line.strip() for line in self.lines]
        unused, settings = Counter(old), Counter(_with_neighbours(old))
        unsettled = []
        # Of two equal lines, the old one is that which still has its neighbours.
        for place, setting in enumerate(_with_neighbours(now)):
            if settings[setting] > 0:
                settings[setting] -= 1
                unused[now[place]] -= 1
            else:
                unsettled.append(place)
        places = []
        for place in unsettled:
            unused[now[place]] -= 1
            if unused[now[place]] < 0:
                places.append(place)
        return places

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines[place] for place in self.new)

    def has(self, adds: list[str], unless: list[str]) -> bool:
        """Whether a new line matches, be it in code or not."""
        return any(
            patterns.occurs(adds, self.lines[place], loosely=True)
            and not patterns.occurs(unless, self.lines[place])
            for place in self._likely(adds)
        )

    def violations(self, id: str, adds: list[str], unless: list[str]) -> list[int]:
        """The numbers of the new lines that match in code, and that nothing excuses."""
        return [n for n in self.matches(adds, unless) if not self.allows(id, n)]

    def matches(self, adds: list[str], unless: list[str]) -> list[int]:
        numbers = []
        for place in [] if re.search(_RULE_FILES, self.path) else self._likely(adds):
            line = self.lines[place]
            if patterns.occurs(unless, line):
                continue
            columns = (column for pattern in adds for column in patterns.starts(pattern, line))
            if any(self._is_code(place, column) for column in columns):
                numbers.append(place + 1)
        return numbers

    def _likely(self, adds: list[str]) -> list[int]:
        needles = [max(patterns.pieces(pattern), key=len) for pattern in adds]
        needles = [needle for needle in needles if needle in self.after]
        if not needles:
            return []
        return [place for place in self.new if any(n in self.lines[place] for n in needles)]

    def allows(self, id: str, number: int) -> bool:
        place = number - 1
        for line in self.lines[max(place - 1, 0) : place + 1]:
            if ALLOW in line and id in re.split(r"[^\w-]+", line.partition(ALLOW)[2]):
                return True
        return False

    def _is_code(self, place: int, column: int) -> bool:
        """A match may start at the mark that opens a comment or string, but not inside one."""
        starts, ends = self._quoted
        offset = self._offsets[place] + column
        span = bisect_left(starts, offset) - 1
        return span < 0 or offset >= ends[span]

    @cached_property
    def _offsets(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.after))]

    @cached_property
    def _quoted(self) -> tuple[list[int], list[int]]:
        """Where the comments and strings start and end, as far as the last new line."""
        starts: list[int] = []
        ends: list[int] = []
        lexer = _lexer(self.path) if len(self.after) <= MAX_LEXED_CHARACTERS else None
        if lexer is None:
            return starts, ends
        last = self._offsets[self.new[-1]] + len(self.lines[self.new[-1]])
        in_string = False
        for offset, token, text in _tokens(lexer, self.after + "\n"):
            if offset > last:
                break
            is_string = token[:2] == ("Literal", "String") and token[2:] != ("Affix",)
            is_comment = token[:1] == ("Comment",) and not "".join(token[1:]).startswith("Preproc")
            # Lexers give a string in pieces, and some give a block comment so too.
            goes_on = (in_string and is_string) or (is_comment and token[1:] == ("Multiline",))
            if goes_on and ends and ends[-1] == offset:
                ends[-1] += len(text)
            elif is_string or is_comment:
                starts.append(offset + len(text) - len(text.lstrip() or text))
                ends.append(offset + len(text))
            in_string = is_string
        return starts, ends


def _tokens(lexer: Any, text: str) -> Iterator[tuple[int, Any, str]]:
    """In JSX a quote may be an apostrophe, which shows when its string would span lines."""
    may_hold_prose = not {"js", "jsx", "ts", "tsx"}.isdisjoint(lexer.aliases)
    start = 0
    for tries_left in reversed(range(_APOSTROPHES)):
        for offset, token, piece in lexer.get_tokens_unprocessed(text[start:]):
            is_quoted = token[:2] == ("Literal", "String") and piece[:1] in "'\""
            if may_hold_prose and tries_left and is_quoted and re.search(r"[^\\]\n", piece):
                start += offset + 1
                break
            yield start + offset, token, piece
        else:
            return


def _with_neighbours(lines: list[str]) -> list[tuple[str, str, str]]:
    return list(zip(["", *lines], lines, [*lines[1:], ""], strict=False))


def _lexer(path: str) -> Any:
    name = path.rpartition("/")[2]
    extension = name.rpartition(".")[2].lower()
    if extension in _PROSE:
        return None
    from pygments import lexers
    from pygments.util import ClassNotFound

    # By name is ten times quicker, and most languages are also called by their extension.
    for find, key in (
        (lexers.get_lexer_by_name, _LEXED_AS.get(extension, extension)),
        (lexers.get_lexer_for_filename, name),
    ):
        try:
            return find(key)
        except ClassNotFound:
            continue
    return None
