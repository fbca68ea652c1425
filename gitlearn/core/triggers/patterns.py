"""Literal patterns, with `*` for any run of characters and `\\*` for a star.

No regular expression is built from one, so no pattern can make matching slow.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence


def pieces(pattern: str) -> list[str]:
    """The literal text between the wildcards."""
    if "*" not in pattern:
        return [pattern]
    return [piece.replace("\\*", "*") for piece in re.split(r"(?<!\\)\*", pattern)]


def needle(pattern: str) -> str:
    """Text that every match holds."""
    return max(pieces(pattern), key=len)


def _joined(line: str, position: int) -> bool:
    """Whether a position in a line is in the middle of an identifier."""
    pair = line[max(position - 1, 0) : position + 1]
    return len(pair) == 2 and pair.isascii() and pair.replace("_", "a").isalnum()


def _goes_on(line: str, position: int, loosely: bool) -> bool:
    """Whether an identifier goes on past a position. `loosely`, its next word does not count."""
    if loosely and re.match(r".?_|[a-z][A-Z]", line[position - 1 : position + 1]):
        return False
    return _joined(line, position)


def starts(pattern: str, line: str, *, loosely: bool = False) -> Iterator[int]:
    """Each position where the pattern matches. `print(` is not in `pprint(`.

    An underscore at its edge marks part of a name, as in `test_`. Matched `loosely`, which is
    for reminders, a pattern may also end where a word does inside a name: `test` in `testLogin`.
    """
    parts = pieces(pattern)
    literal = [part for part in parts if part]
    if not literal:
        return
    first, *rest = literal
    free_start, free_end = parts[0][:1] in "_", parts[-1][-1:] in "_"
    limit = max(_latest_start(rest, line, free_end, loosely), 0) if rest else len(line)
    position = line.find(first, 0, limit)
    while position >= 0:
        ends_well = rest or free_end or not _goes_on(line, position + len(first), loosely)
        if ends_well and (free_start or not _joined(line, position)):
            yield position
        position = line.find(first, position + 1, limit)


def _latest_start(parts: list[str], line: str, free_end: bool, loosely: bool) -> int:
    """The last position from which the parts follow one another, or -1."""
    *middle, last = parts
    position = line.rfind(last)
    while position >= 0 and not free_end and _goes_on(line, position + len(last), loosely):
        position = line.rfind(last, 0, position + len(last) - 1)
    for part in reversed(middle):
        position = line.rfind(part, 0, max(position, 0))
    return position


def occurs(patterns: Sequence[str], line: str, *, loosely: bool = False) -> bool:
    for pattern in patterns:
        if next(starts(pattern, line, loosely=loosely), None) is not None:
            return True
    return False


def is_whole(pattern: str, word: str) -> bool:
    """Whether the pattern matches all of a word."""
    first, *rest = pieces(pattern)
    if not rest:
        return word == first
    *middle, last = rest
    if not word.startswith(first):
        return False
    position = len(first)
    for part in middle:
        if (found := word.find(part, position)) < 0:
            return False
        position = found + len(part)
    return word[position:].endswith(last)


def words_of(text: str) -> set[str]:
    return {word.lower() for word in set(re.findall("[A-Z]*[a-z]+|[A-Z]+", text))}


def key_words(pattern: str) -> list[str]:
    """Words that `words_of` finds in any text that the pattern matches, for a quick first test.

    It serves gitignore-style patterns too, so their wildcards are allowed for.
    """
    plain = re.sub(r"\[[^\]]*\]|\{[^}]*\}|[?\\]", "*", pattern)
    whole = [run for run in re.findall("[A-Za-z*]+", plain) if "*" not in run]
    return sorted(words_of(" ".join(whole)))
