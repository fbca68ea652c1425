"""Reading settings in JSON, which several hosts let hold comments and a comma before a bracket."""

from __future__ import annotations

import json
import re
from typing import Any

from gitlearn.adapters.files import head_of

_STRING = r'"(?:[^"\\\n]|\\.)*"'


class ShapeError(ValueError):
    """Valid JSON that is not laid out as the host documents."""


def loads(text: str) -> Any:
    return json.loads(_blanked(without_comments(text), r",(?=\s*[\]}])"))


def read_settings(path: str) -> dict[str, Any]:
    """Nothing if the file is missing or is not a JSON object."""
    try:
        settings = loads(head_of(path))
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def without_comments(text: str) -> str:
    """With spaces in their place, so that everything else keeps its position."""
    return _blanked(text, r"//[^\r\n]*|/\*[\s\S]*?\*/")


def comments(text: str) -> list[str]:
    found = re.findall(rf"{_STRING}|(//[^\r\n]*|/\*[\s\S]*?\*/)", text)
    return [comment for comment in found if comment]


def _blanked(text: str, pattern: str) -> str:
    def blank(match: re.Match[str]) -> str:
        return match[1] or re.sub(r"[^\r\n]", " ", match[0])

    return re.sub(f"({_STRING})|{pattern}", blank, text)


def child(parent: dict[str, Any], key: str, kind: type) -> Any:
    """The object or list under a key, which is added if it is missing."""
    found = parent.setdefault(key, kind())
    if not isinstance(found, kind):
        raise ShapeError(f'"{key}" is not {"an object" if kind is dict else "a list"}')
    return found


def drop_if_empty(parent: dict[str, Any], key: str) -> None:
    if key in parent and not parent[key]:
        del parent[key]


def at(value: Any, *keys: str) -> Any:
    """What is found under these keys, one inside the other, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
