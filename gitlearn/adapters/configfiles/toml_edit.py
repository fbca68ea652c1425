"""Adding and removing one table of a TOML file, while keeping its comments and layout."""

from __future__ import annotations

import re
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from gitlearn.adapters.configfiles.jsonc import ShapeError
from gitlearn.core.text import line_ending

# Versions 0.1 and 0.2 put these comments around the table.
_MARKERS = re.compile(r"(?m)^# gitlearn:(?:begin|end)$\n?")


def read(text: str) -> dict[str, Any]:
    """Nothing if the text is not TOML."""
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError:
        return {}


def with_table(text: str, parent: str, name: str, table: dict[str, Any]) -> str:
    document = _parse(text)
    tables = document.setdefault(parent, tomlkit.table(is_super_table=True))
    if not isinstance(tables, dict):
        raise ShapeError(f"{parent} is not a table")
    if name in tables:
        return text
    tables[name] = table
    return tomlkit.dumps(document).replace("\n", line_ending(text))


def without_table(text: str, parent: str, name: str) -> str:
    document = _parse(text)
    del document[parent][name]
    rest = _MARKERS.sub("", tomlkit.dumps(document)).rstrip("\n")
    return (rest + "\n").replace("\n", line_ending(text)) if rest else ""


def _parse(text: str) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text.replace("\r\n", "\n"))
    except TOMLKitError as error:
        raise ShapeError(f"it is not valid TOML ({error})") from None
