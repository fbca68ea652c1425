"""Events on their way to the ledger. Each write is a new file, so writers need no lock."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from gitlearn.adapters.files import replace_file
from gitlearn.core.events import Event, digest, parse_events, random_id
from gitlearn.stores.local.files import CLONE, SPOOL

# Files that hold only `applied` events. Nothing that runs before a prompt needs to read them.
APPLIED = "applied-"


def clone_id(folder: str) -> str:
    """A random name for this clone, which tells its own decisions from the team's."""
    path = CLONE.path(folder)
    if not os.path.isdir(path):
        # Renaming a folder that holds the name succeeds for exactly one of several racers.
        mine = f"{path}-{random_id()}"
        with suppress(OSError):
            replace_file(os.path.join(mine, random_id(12)), random_id(32).encode(), private=True)
            try:
                os.rename(mine, path)
            except OSError:
                os.remove(os.path.join(mine, os.listdir(mine)[0]))
                os.rmdir(mine)
    return min(os.listdir(path), default="") if os.path.isdir(path) else ""


class Author:
    """This clone, as the writer of events.

    Its name is in the ledger for anyone to copy, so it seals the events whose words may reach an
    agent with a secret that stays here. A clone that was named before there were seals has none.
    """

    def __init__(self, folder: str) -> None:
        self.name, self._secret = clone_id(folder), ""
        with suppress(OSError), open(CLONE.path(folder, self.name)) as file:
            self._secret = file.read()

    def signed(self, event: Event) -> Event:
        seal = {"seal": self._seal(event)} if self._seals(event) else {}
        return event._replace(data={**event.data, "clone": self.name, **seal})

    def verified(self, event: Event) -> Event:
        """Without this clone's name, if it bears that falsely."""
        claims = self._seals(event) and event.text("clone") == self.name
        if claims and event.text("seal") != self._seal(event):
            return event._replace(data={**event.data, "clone": None})
        return event

    def _seals(self, event: Event) -> bool:
        return bool(self._secret) and event.type in ("decided", "outcome", "rejected")

    def _seal(self, event: Event) -> str:
        said = {key: value for key, value in event.data.items() if key not in ("clone", "seal")}
        # Encoded as it will be read back.
        text = json.dumps([*event[:5], said], ensure_ascii=False).encode("utf-8", "replace")
        return digest(self._secret, text.decode())


def names(folder: str) -> list[str]:
    try:
        listed = os.listdir(SPOOL.path(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [name for name in listed if name.endswith(".jsonl")]


def read(folder: str, name: str) -> list[Event]:
    try:
        with open(SPOOL.path(folder, name), "rb") as file:
            return parse_events(file.read())
    except FileNotFoundError:
        return []


def write(folder: str, events: list[Event]) -> None:
    if not events:
        return
    author = Author(folder)
    lines = "".join(author.signed(event).line() for event in events)
    prefix = APPLIED if all(event.type == "applied" for event in events) else ""
    replace_file(SPOOL.path(folder, f"{prefix}{random_id(16)}.jsonl"), lines.encode())


def remove(folder: str, name: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(SPOOL.path(folder, name))
