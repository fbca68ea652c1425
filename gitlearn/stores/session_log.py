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
        files = [file for file in os.scandir(f"{folder}/sessions") if file.name.endswith(".jsonl")]
    except OSError:
        return []
    files.sort(key=lambda file: -file.stat().st_mtime)
    return [file.name.removesuffix(".jsonl") for file in files]


class SessionLog:
    def __init__(self, folder: str, session: str, subagent: str | None = None) -> None:
        name = session if re.fullmatch(r"[\w-]{1,100}", session, re.ASCII) else digest(session)
        self._path = os.path.join(folder, "sessions", f"{name}.jsonl")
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

    def claim(
        self, kind: Kind, names: Iterable[str], since: tuple[Kind, ...] = (), **data: Any
    ) -> list[str] | None:
        """The names that nobody had claimed before. None if the claim could not be kept."""
        mine = self.add(kind, names=list(names), claim=random_id(), **data)
        self.entries = self._read()
        taken: set[str] = set()
        for entry in self.own(kind, since):
            if entry["claim"] == mine["claim"]:
                return [name for name in mine["names"] if name not in taken]
            taken.update(entry["names"])
        return None

    def given(self) -> set[str]:
        """What this agent has in its context now."""
        return {id for entry in self.own("gave", ("forgot",)) for id in entry["names"]}
