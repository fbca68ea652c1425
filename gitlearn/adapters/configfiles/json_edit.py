"""Change a JSON document while keeping the text of everything that did not change."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any

from gitlearn.core.text import line_ending

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")


@dataclass(frozen=True)
class _Member:
    gap: str  # The white space before it.
    label: str  # Its key and colon as written; empty in an array.
    text: str
    identity: Any  # Its key, or in an array its value.


def rewrite(text: str, value: dict[str, Any]) -> str:
    """The JSON object `text`, changed to hold `value` in its own indentation and line ends."""
    start, end = text.index("{"), text.rindex("}") + 1
    indented = re.search(r"\n([ \t]+)\S", text)
    step = indented[1] if indented else "  "
    eol = line_ending(text)
    return text[:start] + _patch(text[start:end], value, eol, step) + text[end:]


def _patch(text: str, new: Any, gap: str, step: str) -> str:
    old = json.loads(text)
    if old == new:
        return text
    if not (old and new and type(old) is type(new) and isinstance(new, dict | list)):
        return _dump(new, gap, step)
    members = _members(text)
    # Of repeated keys the last one counts, so it is the one to keep.
    unused = members[::-1]
    pairs = new.items() if isinstance(new, dict) else [(item, item) for item in new]
    parts: list[str] = []
    for identity, item in pairs:
        gap = members[min(len(parts), len(members) - 1)].gap
        if member := next((each for each in unused if each.identity == identity), None):
            unused.remove(member)
            parts.append(gap + member.label + _patch(member.text, item, gap, step))
        else:
            gap = gap or (" " if parts and len(members) == 1 else "")
            label = f"{json.dumps(identity)}: " if isinstance(new, dict) else ""
            parts.append(gap + label + _dump(item, gap, step))
    return text[0] + ",".join(parts) + text[len(text[:-1].rstrip()) :]


def _dump(value: Any, gap: str, step: str) -> str:
    """A new value, on one line unless its neighbours have a line each."""
    if "\n" not in gap or not _holds_object(value):
        return json.dumps(value, ensure_ascii=False)
    line_start = line_ending(gap) + gap.rpartition("\n")[2]
    inner = line_start + step
    if isinstance(value, dict):
        parts = [f"{json.dumps(key)}: {_dump(item, inner, step)}" for key, item in value.items()]
        return "{" + ",".join(inner + part for part in parts) + line_start + "}"
    return "[" + ",".join(inner + _dump(item, inner, step) for item in value) + line_start + "]"


def _holds_object(value: Any) -> bool:
    """Arrays of plain values stay on one line, as Prettier would leave them."""
    items = value if isinstance(value, list) else [value]
    return any(isinstance(item, dict) and item for item in items)


def _members(text: str) -> list[_Member]:
    """The members of a valid, non-empty object or array."""
    members = []
    position = 1
    while position < len(text):
        start = value_start = _skip(_SPACE, text, position)
        identity, end = _DECODER.raw_decode(text, start)
        if text[0] == "{":
            value_start = _skip(_COLON, text, end)
            _, end = _DECODER.raw_decode(text, value_start)
        members.append(
            _Member(text[position:start], text[start:value_start], text[value_start:end], identity)
        )
        position = _skip(_SPACE, text, end) + 1
    return members


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
