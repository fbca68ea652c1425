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


def _joined(line: str, place: int) -> bool:
    """Whether a place in a line is in the middle of an identifier."""
    pair = line[max(place - 1, 0) : place + 1]
    return len(pair) == 2 and pair.isascii() and pair.replace("_", "a").isalnum()


def _goes_on(line: str, place: int, loosely: bool) -> bool:
    """Whether an identifier goes on past a place. `loosely`, its next word does not count."""
    if loosely and re.match(r".?_|[a-z][A-Z]", line[place - 1 : place + 1]):
        return False
    return _joined(line, place)


def starts(pattern: str, line: str, *, loosely: bool = False) -> Iterator[int]:
    """Each place where the pattern matches. `print(` is not in `pprint(`.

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
    place = line.find(first, 0, limit)
    while place >= 0:
        ends_well = rest or free_end or not _goes_on(line, place + len(first), loosely)
        if ends_well and (free_start or not _joined(line, place)):
            yield place
        place = line.find(first, place + 1, limit)


def _latest_start(parts: list[str], line: str, free_end: bool, loosely: bool) -> int:
    """The last place from which the parts follow one another, or -1."""
    *middle, last = parts
    place = line.rfind(last)
    while place >= 0 and not free_end and _goes_on(line, place + len(last), loosely):
        place = line.rfind(last, 0, place + len(last) - 1)
    for part in reversed(middle):
        place = line.rfind(part, 0, max(place, 0))
    return place


def occurs(patterns: Sequence[str], line: str, *, loosely: bool = False) -> bool:
    return any(True for pattern in patterns for _ in starts(pattern, line, loosely=loosely))


def is_whole(pattern: str, word: str) -> bool:
    """Whether the pattern matches all of a word."""
    first, *rest = pieces(pattern)
    if not rest:
        return word == first
    *middle, last = rest
    if not word.startswith(first):
        return False
    place = len(first)
    for part in middle:
        if (found := word.find(part, place)) < 0:
            return False
        place = found + len(part)
    return word[place:].endswith(last)


def words_of(text: str) -> set[str]:
    return {word.lower() for word in set(re.findall("[A-Z]*[a-z]+|[A-Z]+", text))}


def key_words(pattern: str) -> list[str]:
    """Words that `words_of` finds in any text that the pattern matches, for a quick first test.

    It serves gitignore-style patterns too, so their wildcards are allowed for.
    """
    plain = re.sub(r"\[[^\]]*\]|\{[^}]*\}|[?\\]", "*", pattern)
    whole = [run for run in re.findall("[A-Za-z*]+", plain) if "*" not in run]
    return sorted(words_of(" ".join(whole)))
