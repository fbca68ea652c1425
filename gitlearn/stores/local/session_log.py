"""The file of one agent session: lines of JSON that are only ever appended.

The hooks of parallel tool calls write at once and must not wait for each other, so there is no
lock. Where only one of them may act, each appends its claim and then reads whose came first.
"""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from typing import Any

from gitlearn.adapters.files import replace_file
from gitlearn.core.events import digest
from gitlearn.stores.local.files import SESSIONS

Entry = dict[str, Any]
_RECENT_BYTES = 2**18


def sessions(folder: str) -> list[str]:
    """The sessions that this clone has a log of, the latest first."""
    logs = [path for path in SESSIONS.paths(folder) if path.endswith(".jsonl")]
    logs.sort(key=os.path.getmtime, reverse=True)
    return [os.path.basename(path).removesuffix(".jsonl") for path in logs]


def recent_in_others(folder: str, session: str, since: float) -> list[Entry]:
    """What the clone's other sessions have logged since a time, as far as their logs' ends show."""
    own = SessionLog(folder, session).path
    entries = []
    for name in sessions(folder):
        log = SessionLog(folder, name)
        if os.path.getmtime(log.path) < since - 1:
            break
        if log.path != own:
            entries += log.entries(max(log.size() - _RECENT_BYTES, 0))
    return [entry for entry in entries if entry["time"] >= since]


class SessionLog:
    def __init__(self, folder: str, session: str) -> None:
        name = session if re.fullmatch(r"[\w-]{1,100}", session, re.ASCII) else digest(session)
        self.path = SESSIONS.path(folder, f"{name}.jsonl")

    def size(self) -> int:
        try:
            return os.path.getsize(self.path)
        except OSError:
            return 0

    def append(self, entry: Entry) -> bool:
        """False if it could not be written, as in a sandbox."""
        try:
            os.makedirs(os.path.dirname(self.path), exist_ok=True)
            # A command may hold a secret, so only its owner may read the file.
            opened = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with open(opened, "ab", buffering=0) as file:
                # The break comes first, to end a line that a full disk or a kill cut short.
                file.write(b"\n" + json.dumps(entry).encode())
        except OSError:
            return False
        return True

    def read(self, offset: int) -> tuple[list[Entry], int]:
        """The entries from an offset on, and the offset to go on from."""
        try:
            with open(self.path, "rb") as file:
                file.seek(offset)
                lines = file.read().split(b"\n")
        except OSError:
            return [], offset
        entries = []
        end = offset
        for line in lines:
            with suppress(ValueError, TypeError):
                entries.append(dict(json.loads(line)))
                # Not past a last line that another hook is still writing.
                end = offset + len(line)
            offset += len(line) + 1
        return entries, end

    def entries(self, offset: int = 0) -> list[Entry]:
        return self.read(offset)[0]

    def load_summary(self, name: str) -> Any:
        """What was worked out from the log, and saved beside it."""
        try:
            with open(f"{self.path}.{name}", "rb") as file:
                return json.load(file)
        except (OSError, ValueError):
            return None

    def save_summary(self, name: str, summary: Any) -> None:
        with suppress(OSError):
            data = json.dumps(summary).encode()
            replace_file(f"{self.path}.{name}", data, shared=True, private=True)
