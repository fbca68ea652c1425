"""The comment under an entry's heading: `<!-- id:… | confidence:… | 2026-12-25 -->`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from gitlearn.core.fields import BY_KEY, FIELDS, Field
from gitlearn.core.model import Learning
from gitlearn.core.text import keyword, parse_date, parse_fraction


def split(comment: str) -> list[str]:
    return [piece.strip() for piece in comment.split("|") if piece.strip()]


def join(pieces: list[str]) -> str:
    return f"<!-- {' | '.join(pieces)} -->"


def classify(piece: str) -> tuple[Field | None, str]:
    """A piece's field, if its key is known, and its raw value."""
    name, colon, value = piece.partition(":")
    field = BY_KEY.get(name.rstrip().lower())
    if colon and field:
        return field, value.strip()
    # The date stands bare, as AgentUse has it.
    is_date = re.match(r"(?:[A-Za-z]{3,9}\.? )?\d(?:\d{7}$|.{0,14}?\D\d)", piece)
    return (BY_KEY["date"] if is_date else None), piece


def read(pieces: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The attributes that the pieces set, and what is wrong with those that set none."""
    values: dict[str, Any] = {"extra": []}
    problems = []
    for piece in pieces:
        field, value, problem = _read_piece(piece)
        if field is None:
            values["extra"].append(piece)
        elif problem:
            problems.append(f"{field.key} {problem}")
        elif value is not None:
            if field.kind == "list":
                value = list(value)  # The cached list is shared with other entries.
            if values.setdefault(field.attribute, value) != value and field.role != "counter":
                problems.append(f"{field.key} is given twice: keep one")
    return values, problems


@lru_cache(maxsize=1024)
def _read_piece(piece: str) -> tuple[Field | None, Any, str | None]:
    """Cached, because most entries of a store share most of their pieces."""
    field, raw = classify(piece)
    if field is None or not raw:
        return field, None, None
    try:
        return field, _value(field, raw), None
    except ValueError as error:
        return field, None, str(error)


def _value(field: Field, raw: str) -> Any:
    if field.kind == "list":
        # A comma between braces belongs to a pattern such as `*.{ts,tsx}`.
        items = re.findall(r"(?:\{[^{}]*\}|[^,])+", raw)
        return [_decode(item.strip()) for item in items if item.strip()]
    if field.kind == "choice":
        if keyword(raw) not in field.choices:
            raise ValueError(f"'{raw}' is unknown: use {', '.join(field.choices)}")
        return keyword(raw)
    if field.kind == "fraction":
        try:
            return parse_fraction(_decode(raw))
        except ValueError:
            raise ValueError(f"'{raw}' is not from 0 to 1: write it like 0.9") from None
    if field.kind == "count":
        if not (raw.isdecimal() and len(raw) < 16):
            raise ValueError(f"'{raw}' is not a count: write a whole number")
        return int(raw)
    if field.kind == "date":
        return parse_date(raw)
    if field.role == "id" and ":" in raw and re.search(r"\s\w+\s?:", raw):
        raise ValueError(f"'{raw}' runs into the next key: separate keys with |")
    return _decode(raw)


def _decode(raw: str) -> str:
    if "%" not in raw:
        return raw
    # Imported here, because it takes several milliseconds and few values are encoded.
    from urllib.parse import unquote

    return unquote(raw)


def _encode(value: str, also: str = "") -> str:
    unsafe = rf"[%|>\n\r\v\f\x1c-\x1e\x85\u2028\u2029{also}]|^\s|\s\Z"
    return re.sub(unsafe, lambda m: "".join(f"%{byte:02X}" for byte in m[0].encode()), value)


def _piece(field: Field, value: Any) -> str | None:
    if value in (None, [], field.default):
        return None
    if field.kind == "list":
        # Encoded braces cannot pair up across items and swallow the comma between them.
        items = (_encode(item, "," if _is_balanced(item) else ",{}") for item in value)
        return f"{field.key}:{','.join(items)}"
    if field.kind == "fraction" and round(value, 2) == value:
        return f"{field.key}:{value:.2f}"
    if field.kind == "date":
        return str(value)
    return f"{field.key}:{_encode(str(value))}"


def _is_balanced(item: str) -> bool:
    return "{" not in re.sub(r"\{[^{}]*\}", "", item)


def write(learning: Learning) -> list[str]:
    pieces = (_piece(field, field.value(learning)) for field in FIELDS)
    return [piece for piece in pieces if piece] + learning.extra


def patch(pieces: list[str], before: Learning, after: Learning) -> list[str]:
    """Rewrite only what differs between the two, and write out an id that was implicit."""
    dropped = set(before.extra) - set(after.extra)
    result = [piece for piece in pieces if piece not in dropped]
    result += [piece for piece in after.extra if piece not in before.extra + result]
    for field in FIELDS:
        places = [i for i, piece in enumerate(result) if classify(piece)[0] is field]
        is_implicit_id = field.role == "id" and not places
        if field.value(before) == field.value(after) and not is_implicit_id:
            continue
        place = 0 if is_implicit_id else min(places, default=len(result))
        result = [piece for i, piece in enumerate(result) if i not in places]
        if piece := _piece(field, field.value(after)):
            result.insert(place, piece)
    return result


def respell(pieces: list[str]) -> list[str]:
    """The canonical spelling of each piece that can be read; the rest as they are."""

    def canonical(piece: str) -> str:
        field, value, _ = _read_piece(piece)
        # `injected` is how newer versions of AgentUse spell their own counter.
        if field is None or piece.startswith("injected:"):
            return piece
        return _piece(field, value) or piece

    return [canonical(piece) for piece in pieces]
