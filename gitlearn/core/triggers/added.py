"""A change to one file, as the lines that it adds and removes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from gitlearn.core.triggers import patterns

ALLOW = "gitlearn:allow"
# A wrapped statement is followed for this many lines.
MAX_STATEMENT_LINES = 30
# Comparing more would take seconds. Old matches in such a file are still told by their text.
_MAX_COMPARED_LINES = 400_000
_MAX_REMINDER_LINES = 1000
# Adding or removing one of these may bring distant lines out of a comment or a string.
_BLOCK_MARKS = ('"""', "'''", "/*", "*/", "`", "<!--", "-->")


class Addition:
    """A file's text before and after a change."""

    def __init__(self, path: str, before: str, after: str, old_path: str | None = None) -> None:
        self.path = path
        # Where a renamed file was.
        self.old_path = old_path or path
        self.before = before.removeprefix("\ufeff")
        self.after = after.removeprefix("\ufeff")

    @cached_property
    def lines(self) -> list[str]:
        return self.after.split("\n")

    @cached_property
    def _is_too_long_to_compare(self) -> bool:
        line_count = self.before.count("\n") + self.after.count("\n")
        return line_count > _MAX_COMPARED_LINES

    @cached_property
    def _compared(self) -> tuple[Sequence[int], Sequence[int], Counter[str]]:
        """The new lines, those whose neighbours changed, and the text of the removed ones."""
        if self._is_too_long_to_compare:
            every_line = range(len(self.lines))
            return every_line, every_line, Counter()
        old = [line.strip() for line in self.before.split("\n")]
        now = [line.strip() for line in self.lines]
        unused = Counter(old)
        surroundings = Counter(_with_neighbours(old))
        disturbed = []
        # Of two equal lines, the old one is that which still has its neighbours.
        for index, three in enumerate(_with_neighbours(now)):
            if surroundings.get(three):
                surroundings[three] -= 1
                unused[now[index]] -= 1
            else:
                disturbed.append(index)
        new = []
        for index in disturbed:
            if unused.get(now[index]):
                unused[now[index]] -= 1
            else:
                new.append(index)
        return new, disturbed, +unused

    @property
    def new(self) -> Sequence[int]:
        """The indexes of the new lines. One that only moved, or was indented, is not new."""
        return self._compared[0]

    @property
    def removed(self) -> Counter[str]:
        """The lines that are gone, without their indentation."""
        return self._compared[2]

    @cached_property
    def affected(self) -> Sequence[int]:
        """The indexes of the lines whose meaning the change may have altered."""
        changed = "\n".join([*self.removed, *(self.lines[index] for index in self.new)])
        if any(mark in changed for mark in _BLOCK_MARKS):
            return range(len(self.lines))
        if not self.removed:
            return self.new
        # A removed line may have been part of a statement that starts above it.
        indexes: list[int] = []
        for index in self._compared[1]:
            start = max(index - MAX_STATEMENT_LINES, indexes[-1] + 1 if indexes else 0)
            indexes += range(start, index + 1)
        return indexes

    @cached_property
    def text(self) -> str:
        """All that an `adds` could newly match."""
        if not self.before or self._is_too_long_to_compare:
            return self.after
        return "\n".join(self.lines[index] for index in self.affected)

    @cached_property
    def _new_text(self) -> str:
        if not self.before or self._is_too_long_to_compare:
            return self.after
        return "\n".join(self.lines[index] for index in self.new)

    def has(self, adds: list[str], unless: list[str]) -> bool:
        """Whether a new line matches, be it in code or not. That is enough for a reminder."""
        needles = [patterns.needle(pattern) for pattern in adds]
        for _, line in islice(lines_holding(needles, self._new_text), _MAX_REMINDER_LINES):
            if patterns.occurs(adds, line, loosely=True) and not patterns.occurs(unless, line):
                return True
        return False

    def allows(self, id: str, number: int) -> bool:
        """Whether a line has `gitlearn:allow ID` on it, at its statement's end, or just above."""
        index = number - 1
        lines = [self.lines[index], list(statement(self.lines, index))[-1]]
        # After code, the comment is for that code alone.
        if index and re.match(rf"\s*(#|//|\{{?/\*|--|<!--|[;%*']|{ALLOW})", self.lines[index - 1]):
            lines.append(self.lines[index - 1])
        return any(id in re.split(r"[^\w-]+", line.partition(ALLOW)[2]) for line in lines)


def lines_holding(needles: Iterable[str], text: str) -> Iterator[tuple[int, str]]:
    """The index and the text of each line that holds a needle. The others cost next to nothing."""
    present = [re.escape(needle) for needle in needles if needle and needle in text]
    if not present:
        return
    search = re.compile("|".join(present)).search
    index = end = 0
    while found := search(text, end):
        index += text.count("\n", end, found.start())
        start = text.rfind("\n", 0, found.start()) + 1
        end = text.find("\n", found.end())
        if end < 0:
            end = len(text)
        yield index, text[start:end]


def statement(lines: list[str], first: int) -> Iterator[str]:
    """A line, with those that a formatter has wrapped it onto."""
    depth = 0
    for index in range(first, min(first + MAX_STATEMENT_LINES, len(lines))):
        line = lines[index]
        is_continued = line.lstrip().startswith(".") or lines[index - 1].rstrip().endswith("\\")
        if index > first and depth == 0 and not is_continued:
            return
        yield line
        code = re.sub(r"\"[^\"]*\"|'[^']*'", "", line[:1000])
        opened = code.count("(") + code.count("[") - code.count(")") - code.count("]")
        depth = max(depth + opened, 0)


def _with_neighbours(lines: list[str]) -> list[tuple[str, str, str]]:
    return list(zip(["", *lines], lines, [*lines[1:], ""], strict=False))
