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


def sessions(folder: str) -> list[str]:
    """The sessions that this clone has a log of, the latest first."""
    logs = [path for path in SESSIONS.paths(folder) if path.endswith(".jsonl")]
    logs.sort(key=os.path.getmtime, reverse=True)
    return [os.path.basename(path).removesuffix(".jsonl") for path in logs]


class SessionLog:
    def __init__(self, folder: str, session: str) -> None:
        name = session if re.fullmatch(r"[\w-]{1,100}", session, re.ASCII) else digest(session)
        self._path = SESSIONS.path(folder, f"{name}.jsonl")
        self._summary_path = SESSIONS.path(folder, f"{name}.state")

    def size(self) -> int:
        try:
            return os.path.getsize(self._path)
        except OSError:
            return 0

    def append(self, entry: Entry) -> bool:
        """False if it could not be written, as in a sandbox."""
        try:
            os.makedirs(os.path.dirname(self._path), exist_ok=True)
            # A command may hold a secret, so only its owner may read the file.
            opened = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
            with open(opened, "ab", buffering=0) as file:
                # The break comes first, to end a line that a full disk or a kill cut short.
                file.write(b"\n" + json.dumps(entry).encode())
        except OSError:
            return False
        return True

    def read(self, offset: int = 0) -> tuple[list[tuple[int, Entry]], int]:
        """The entries from an offset on, each with its own offset, and where to go on from."""
        try:
            with open(self._path, "rb") as file:
                file.seek(offset)
                lines = file.read().split(b"\n")
        except OSError:
            return [], offset
        entries = []
        end = offset
        for line in lines:
            with suppress(ValueError):
                entries.append((offset, json.loads(line)))
                # Not past a last line that another hook is still writing.
                end = offset + len(line)
            offset += len(line) + 1
        return entries, end

    def entries(self, offset: int = 0) -> list[Entry]:
        return [entry for _, entry in self.read(offset)[0]]

    def load_summary(self) -> Any:
        try:
            with open(self._summary_path, "rb") as file:
                return json.load(file)
        except (OSError, ValueError):
            return None

    def save_summary(self, summary: Any) -> None:
        with suppress(OSError):
            replace_file(self._summary_path, json.dumps(summary).encode(), shared=True)
