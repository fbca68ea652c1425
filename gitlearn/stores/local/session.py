"""What has happened in one agent session, as lines that are only ever appended.

Hooks of parallel tool calls write at once and must not wait for each other, so there is no lock.
Where only one of them may act, each appends its claim and then reads whose came first.
"""

from __future__ import annotations

import json
import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal

from gitlearn.core.events import digest, random_id
from gitlearn.stores.local.files import SESSIONS

Kind = Literal[
    # The agent lost its context, or had a prompt, or came to a stop or an end.
    "forgot",
    "prompt",
    "stop",
    "end",
    # Its hook lines may have changed.
    "rewired",
    # The working tree as it was before the agent's turn.
    "baseline",
    "edited",
    # A command that some rule `needs`.
    "ran",
    # The rest are claims.
    "line",
    "gave",
    "refused",
    "asked",
    "told",
]
Entry = dict[str, Any]


def sessions(folder: str) -> list[str]:
    """The sessions that this clone has a log of, the latest first."""
    try:
        files = [file for file in os.scandir(SESSIONS.path(folder)) if file.name.endswith(".jsonl")]
    except OSError:
        return []
    files.sort(key=lambda file: -file.stat().st_mtime)
    return [file.name.removesuffix(".jsonl") for file in files]


class SessionLog:
    def __init__(self, folder: str, session: str, subagent: str | None = None) -> None:
        name = session if re.fullmatch(r"[\w-]{1,100}", session, re.ASCII) else digest(session)
        self._path = SESSIONS.path(folder, f"{name}.jsonl")
        self.subagent = subagent
        self.entries = self._read()

    def _read(self) -> list[Entry]:
        entries = []
        with suppress(OSError), open(self._path, "rb") as file:
            for line in file:
                # A full disk or a kill may have cut a line short.
                with suppress(ValueError):
                    entries.append(json.loads(line))
        return entries

    def add(self, kind: Kind, **data: Any) -> Entry:
        """If it cannot be written, a rule may be given twice, which is better than not at all."""
        entry = {"kind": kind, "time": time.time(), "subagent": self.subagent, **data}
        with suppress(OSError):
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            with open(self._path, "ab", buffering=0) as file:
                file.write(b"\n" + json.dumps(entry).encode())
        self.entries.append(entry)
        return entry

    def all(self, kind: Kind) -> list[Entry]:
        """Those of the agent and of all its subagents."""
        return [entry for entry in self.entries if entry["kind"] == kind]

    def own(self, kind: Kind, since: tuple[Kind, ...] = ()) -> list[Entry]:
        """Those of this agent or subagent, after its last entry of a kind in `since`."""
        found: list[Entry] = []
        for entry in self.entries:
            if entry["subagent"] == self.subagent:
                if entry["kind"] in since:
                    found = []
                if entry["kind"] == kind:
                    found.append(entry)
        return found

    def claim(self, kind: Kind, names: Iterable[str], **data: Any) -> list[str] | None:
        """The names that nobody had claimed before. None if the claim could not be kept."""
        mine = self._stake(kind, names, data)
        taken: set[str] = set()
        for entry in self.own(kind):
            if entry["claim"] == mine["claim"]:
                return [name for name in mine["names"] if name not in taken]
            taken.update(entry["names"])
        return None

    def give(self, ids: Iterable[str], **data: Any) -> list[str]:
        """Claim rules for a delivery, and return those that no other has put in the context."""
        mine = self._stake("gave", ids, data)
        held = self._held()
        return [id for id in mine["names"] if held.get(id, mine)["claim"] == mine["claim"]]

    def given(self) -> set[str]:
        """What this agent has in its context now."""
        return set(self._held())

    def _stake(self, kind: Kind, names: Iterable[str], data: Entry) -> Entry:
        mine = self.add(kind, names=list(names), claim=random_id(), **data)
        self.entries = self._read()
        return mine

    def _held(self) -> dict[str, Entry]:
        """Each id in this agent's context, with the delivery that put it there."""
        held: dict[str, Entry] = {}
        for entry in self.entries:
            if entry["subagent"] != self.subagent:
                continue
            if entry["kind"] == "forgot":
                held = {id: by for id, by in held.items() if by["at"] in entry.get("keeps", ())}
            elif entry["kind"] == "gave":
                for id in entry["names"]:
                    held.setdefault(id, entry)
        return held
