"""The comment under an entry's heading: `<!-- id:… | confidence:… | 2026-12-25 -->`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from gitlearn.core.model import INACTIVE_STATES, SOURCES, TIERS, Learning
from gitlearn.core.text import keyword, parse_date, parse_fraction

# Key to field, in the order written. The date stands bare, as AgentUse has it.
FIELDS = {
    "id": "id",
    "confidence": "confidence",
    "applied": "applied",
    "src": "source",
    "sess": "run",
    "date": "date",
    "by": "author",
    "tier": "tier",
    "paths": "paths",
    "model": "model",
    "reviewer": "reviewer",
    "ref": "ref",
    "from": "derived_from",
    "distinct": "distinct",
    "state": "state",
}
_SYNONYMS = {"source": "src", "injected": "applied", "path": "paths"}
_LISTS = ("paths", "from", "distinct")
_CHOICES = {"src": tuple(SOURCES), "tier": TIERS, "state": ("active", *INACTIVE_STATES)}


def split(comment: str) -> list[str]:
    return [piece for raw in comment.split("|") if (piece := raw.strip())]


def join(pieces: list[str]) -> str:
    return f"<!-- {' | '.join(pieces)} -->"


def classify(piece: str) -> tuple[str | None, str]:
    """A piece's known key, if it has one, and its raw value."""
    name, colon, value = piece.partition(":")
    key = name.rstrip().lower()
    key = _SYNONYMS.get(key, key)
    if colon and key in FIELDS:
        return key, value.strip()
    is_date = re.match(r"(?:[A-Za-z]{3,9}\.? )?\d(?:\d{7}$|.{0,14}?\D\d)", piece)
    return ("date" if is_date else None), piece


def read(pieces: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The fields that the pieces set, and what is wrong with those that set none."""
    fields: dict[str, Any] = {"extra": []}
    problems = []
    for piece in pieces:
        key, value, problem = _read_piece(piece)
        if key is None:
            fields["extra"].append(piece)
        elif problem:
            problems.append(f"{key} {problem}")
        elif value is not None:
            value = list(value) if key in _LISTS else value
            if fields.setdefault(FIELDS[key], value) != value and key != "applied":
                problems.append(f"{key} is given twice: keep one")
    return fields, problems


@lru_cache(maxsize=1024)
def _read_piece(piece: str) -> tuple[str | None, Any, str | None]:
    """Cached, because most entries of a store share most of their pieces."""
    key, raw = classify(piece)
    try:
        return key, _value(key, raw) if key and raw else None, None
    except ValueError as error:
        return key, None, str(error)


def _value(key: str, raw: str) -> Any:
    if key in _LISTS:
        # A comma between braces belongs to a pattern such as `*.{ts,tsx}`.
        items = re.findall(r"(?:\{[^{}]*\}|[^,])+", raw)
        return [_decode(item.strip()) for item in items if item.strip()]
    if key in _CHOICES:
        if keyword(raw) not in _CHOICES[key]:
            raise ValueError(f"'{raw}' is unknown: use {', '.join(_CHOICES[key])}")
        return keyword(raw)
    if key == "confidence":
        try:
            return parse_fraction(_decode(raw))
        except ValueError:
            raise ValueError(f"'{raw}' is not from 0 to 1: write it like 0.9") from None
    if key == "applied":
        if not (raw.isdecimal() and len(raw) < 16):
            raise ValueError(f"'{raw}' is not a count: write a whole number")
        return int(raw)
    if key == "id" and ":" in raw and re.search(r"\s\w+\s?:", raw):
        raise ValueError(f"'{raw}' runs into the next key: separate keys with |")
    return parse_date(raw) if key == "date" else _decode(raw)


def _decode(raw: str) -> str:
    if "%" not in raw:
        return raw
    from urllib.parse import unquote

    return unquote(raw)


def _encode(value: str, also: str = "") -> str:
    unsafe = rf"[%|>\n\r\v\f\x1c-\x1e\x85\u2028\u2029{also}]|^\s|\s\Z"
    return re.sub(unsafe, lambda m: "".join(f"%{byte:02X}" for byte in m[0].encode()), value)


def _piece(key: str, value: Any) -> str | None:
    if value is None or value == [] or (key, value) == ("tier", "pattern"):
        return None
    if key in _LISTS:
        return f"{key}:" + ",".join(_encode(item, ",") for item in value)
    if key == "confidence" and round(value, 2) == value:
        return f"{key}:{value:.2f}"
    return str(value) if key == "date" else f"{key}:{_encode(str(value))}"


def write(learning: Learning) -> list[str]:
    pieces = (_piece(key, getattr(learning, name)) for key, name in FIELDS.items())
    return [piece for piece in pieces if piece] + learning.extra


def patch(pieces: list[str], before: Learning, after: Learning) -> list[str]:
    """Rewrite only what differs between the two, and write out an id that was implicit."""
    dropped = set(before.extra) - set(after.extra)
    result = [piece for piece in pieces if piece not in dropped]
    result += [piece for piece in after.extra if piece not in before.extra + result]
    for key, name in FIELDS.items():
        places = [i for i, piece in enumerate(result) if classify(piece)[0] == key]
        if getattr(before, name) == getattr(after, name) and (places or key != "id"):
            continue
        place = places[0] if places else 0 if key == "id" else len(result)
        result = [piece for i, piece in enumerate(result) if i not in places]
        if piece := _piece(key, getattr(after, name)):
            result.insert(place, piece)
    return result


def respell(pieces: list[str]) -> list[str]:
    """The canonical spelling of each piece that can be read; the rest as they are."""

    def canonical(piece: str) -> str:
        key, value, _ = _read_piece(piece)
        # `injected` is how newer versions of AgentUse spell their own counter.
        if key is None or piece.startswith("injected:"):
            return piece
        return _piece(key, value) or piece

    return [canonical(piece) for piece in pieces]
