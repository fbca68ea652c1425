"""Events on their way to the ledger. Each write is a new file, so writers need no lock."""

from __future__ import annotations

import os
from contextlib import suppress

from gitlearn.adapters.files import replace_file
from gitlearn.core.events import Event, parse_events, random_id

# Files that hold only `applied` events. Nothing that runs before a prompt needs to read them.
APPLIED = "applied-"


def clone_id(folder: str) -> str:
    """A random name for this clone, which tells its own decisions from the team's."""
    path = os.path.join(folder, "clone")
    if not os.path.isdir(path):
        # Renaming a folder that holds the name succeeds for exactly one of several racers.
        mine = f"{path}-{random_id()}"
        with suppress(OSError):
            replace_file(os.path.join(mine, random_id(12)), b"")
            try:
                os.rename(mine, path)
            except OSError:
                os.remove(os.path.join(mine, os.listdir(mine)[0]))
                os.rmdir(mine)
    return min(os.listdir(path), default="") if os.path.isdir(path) else ""


def names(folder: str) -> list[str]:
    try:
        listed = os.listdir(os.path.join(folder, "spool"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [name for name in listed if name.endswith(".jsonl")]


def read(folder: str, name: str) -> list[Event]:
    try:
        with open(os.path.join(folder, "spool", name), "rb") as file:
            return parse_events(file.read())
    except FileNotFoundError:
        return []


def write(folder: str, events: list[Event]) -> None:
    if not events:
        return
    clone = clone_id(folder)
    lines = "".join(event._replace(data={**event.data, "clone": clone}).line() for event in events)
    prefix = APPLIED if all(event.type == "applied" for event in events) else ""
    replace_file(os.path.join(folder, "spool", f"{prefix}{random_id(16)}.jsonl"), lines.encode())


def remove(folder: str, name: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(os.path.join(folder, "spool", name))
