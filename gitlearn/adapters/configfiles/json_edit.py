"""Change a JSON document while keeping its comments, and the text of all that did not change."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from gitlearn.adapters.configfiles import jsonc
from gitlearn.core.text import line_ending

_SPACE = re.compile(r"\s*")
_COLON = re.compile(r"\s*:\s*")
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{}]|[^\s,:\[\]{}]+')


class _Member(NamedTuple):
    # The white space and comments before it, and those between it and its comma.
    before: str
    after: str
    # Its key and colon as written. Empty in an array.
    label: str
    text: str
    # Its key or, in an array, its value.
    identity: Any


class _Container(NamedTuple):
    members: list[_Member]
    has_last_comma: bool
    # The white space and comments before the closing bracket.
    tail: str


def rewrite(text: str, value: dict[str, Any]) -> str:
    """The JSON object `text`, changed to hold `value` in its own indentation and line ends."""
    plain = jsonc.without_comments(text)
    start, end = plain.index("{"), plain.rindex("}") + 1
    indented = re.search(r'\n([ \t]+)"', text)
    step = indented[1] if indented else "  "
    return text[:start] + _patch(text[start:end], value, line_ending(text), step) + text[end:]


def _patch(text: str, new: Any, indent: str, step: str) -> str:
    """`indent` is the white space before the value, from the end of the line above."""
    old = jsonc.loads(text)
    if old == new:
        return text
    is_same_kind = type(old) is type(new) and isinstance(new, dict | list)
    if not is_same_kind or not ((old and new) or jsonc.comments(text)):
        return _dump(new, indent, step)

    members, has_last_comma, tail = _read(text)
    wanted = list(new.items()) if isinstance(new, dict) else [(item, item) for item in new]
    places = _places(members, [identity for identity, _ in wanted])
    # Comments that stood with a member that is gone move to whatever came after it.
    comments = _comments_by_place(members, places, tail)
    parts: list[str] = []
    for number, (identity, item) in enumerate(wanted):
        place = places[number]
        if place is not None:
            member = members[place]
            space = _split(member.before)[1]
            value = _patch(member.text, item, space, step)
            gap = _joined(comments[place], space, indent)
            parts.append(gap + member.label + value + member.after)
            continue
        space = _space_for_new(members, number, indent + step)
        above = ""
        if all(later is None for later in places[number:]):
            # A comment at the end belongs to what was last until now.
            above = comments.pop(len(members), "")
        label = f"{json.dumps(identity)}: " if isinstance(new, dict) else ""
        parts.append(_joined(above, space, indent) + label + _dump(item, space, step))
    comma = "," if has_last_comma and parts else ""
    ending = _joined(comments.get(len(members), ""), _split(tail)[1], indent)
    return text[0] + ",".join(parts) + comma + ending + text[-1]


def _places(members: list[_Member], identities: list[Any]) -> list[int | None]:
    """Which member each value is already. Of repeated keys the last counts, so that one is kept."""
    unused = list(range(len(members)))
    if members and members[0].label:
        unused.reverse()
    places = []
    for identity in identities:
        place = next((each for each in unused if members[each].identity == identity), None)
        if place is not None:
            unused.remove(place)
        places.append(place)
    return places


def _comments_by_place(members: list[_Member], kept: list[int | None], tail: str) -> dict[int, str]:
    """The comments before each member that is kept. The closing bracket has the last place."""
    found, waiting = {}, ""
    for place, member in enumerate(members):
        comments, space = _split(member.before)
        waiting = _joined(waiting, comments, space) if comments else waiting
        if place in kept:
            found[place], waiting = waiting, ""
            continue
        for comment in jsonc.comments(member.label + member.text + member.after):
            waiting = _joined(waiting, space, space) + comment
    last, space = _split(tail)
    found[len(members)] = _joined(waiting, last, space) if last else waiting
    return found


def _split(gap: str) -> tuple[str, str]:
    """A gap's comments, and the white space after them."""
    comments = gap.rstrip()
    return comments, gap[len(comments) :]


def _joined(comments: str, following: str, indent: str) -> str:
    """A `//` comment runs to the end of its line, so what follows it must start on another."""
    is_open = bool(comments) and jsonc.comments(comments)[-1].startswith("//")
    if is_open and not following.lstrip(" \t").startswith(("\r", "\n")):
        return comments + (indent if "\n" in indent else "\n") + following.lstrip(" \t")
    return comments + following


def _space_for_new(members: list[_Member], number: int, otherwise: str) -> str:
    if not members:
        return otherwise
    space = _split(members[min(number, len(members) - 1)].before)[1]
    # A lone member shows no space after a comma to copy.
    return " " if not space and number and len(members) == 1 else space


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


def _read(text: str) -> _Container:
    """The parts of a valid object or array."""
    plain = jsonc.without_comments(text)
    members: list[_Member] = []
    position = 1
    while (start := _skip(_SPACE, plain, position)) < len(text) - 1:
        value_start, end = start, _value_end(plain, start)
        identity = jsonc.loads(text[start:end])
        if text[0] == "{":
            value_start = _skip(_COLON, plain, end)
            end = _value_end(plain, value_start)
        following = _skip(_SPACE, plain, end)
        has_comma = plain[following] == ","
        after = text[end:following] if has_comma else ""
        label, value = text[start:value_start], text[value_start:end]
        members.append(_Member(text[position:start], after, label, value, identity))
        if not has_comma:
            return _Container(members, False, text[end:-1])
        position = following + 1
    return _Container(members, bool(members), text[position:-1])


def _value_end(plain: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(plain, start):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        if depth == 0:
            return token.end()
    return len(plain)


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position
