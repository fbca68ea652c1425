"""Ledger events: `{v, id, type, at, run, subject, data}`."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from gitlearn.core.text import now, timestamp


class Event(NamedTuple):
    id: str
    type: str
    at: str
    run: str | None
    subject: str | None
    data: dict[str, Any]

    def text(self, key: str) -> str | None:
        """A text field of the data. Another writer may have put anything there."""
        value = self.data.get(key)
        return value.encode("utf-8", "replace").decode() if isinstance(value, str) else None

    def line(self) -> str:
        return json.dumps({"v": 1, **self._asdict()}, separators=(",", ":")) + "\n"


def random_id(digits: int = 8) -> str:
    return os.urandom(digits // 2).hex()


def digest(*parts: str | None, digits: int = 16) -> str:
    import hashlib

    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:digits]


def new_event(
    type: str,
    subject: str | None,
    data: dict[str, Any] | None = None,
    *,
    run: str | None = None,
    once: str | None = None,
    at: str | None = None,
) -> Event:
    """Events that share a type, a subject and `once` share an id, and so count once."""
    id = digest(type, subject, once) if once else random_id(16)
    return Event(id, type, at or timestamp(now()), run, subject, data or {})


def parse_events(data: bytes) -> list[Event]:
    """The well-formed events. Anyone who can push can write the ledger, so none is assumed."""
    events = []
    for line in data.splitlines():
        try:
            raw = json.loads(line)
            event = Event(
                raw["id"],
                raw["type"],
                raw["at"],
                raw.get("run"),
                raw.get("subject"),
                raw["data"] or {},
            )
            # Joining rejects what is not text, and encoding rejects lone surrogates.
            "".join([*event[:3], event.run or "", event.subject or ""]).encode()
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            continue
        if isinstance(event.data, dict):
            events.append(event)
    return events
