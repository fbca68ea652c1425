"""The rules that can still be read from a file that cannot be parsed as it is."""

from __future__ import annotations

import re
from dataclasses import replace

from gitlearn.core.decoding import MAX_FILE_BYTES
from gitlearn.core.fileformat.grammar import parse
from gitlearn.core.model import Learning

# The part of a merge conflict that each marker begins. None is the text outside conflicts.
_PARTS = {"<": "ours", "|": "base", "=": "theirs", ">": None}
_MARKER = re.compile(r"([<|=>])\1{6}(?: |\r?$)")


def salvage(data: bytes, path: str) -> list[Learning]:
    """Read past merge conflicts and past bytes that are not UTF-8.

    The rules of both sides of a conflict are kept. Where both have the same rule, ours is kept,
    since that is how it read before the merge. A rule with an undecodable character is left out.
    """
    if len(data) > MAX_FILE_BYTES:
        return []
    lines = data.decode("utf-8-sig", "replace").split("\n")
    rules: dict[str, Learning] = {}
    for side in ("ours", "theirs"):
        numbers = _lines_of(side, lines)
        text = "\n".join(lines[number] for number in numbers)
        for rule in parse(text, path).learnings:
            if "\ufffd" not in repr(rule):
                rules.setdefault(rule.id, replace(rule, line=numbers[rule.line - 1] + 1))
    return sorted(rules.values(), key=lambda rule: rule.line)


def _lines_of(side: str, lines: list[str]) -> list[int]:
    """The lines that remain when each conflict is resolved for one side."""
    kept = []
    part = None
    for number, line in enumerate(lines):
        marker = _MARKER.match(line)
        if marker and (part or marker[1] in "<>"):
            part = _PARTS[marker[1]]
        elif part in (None, side):
            kept.append(number)
    return kept
