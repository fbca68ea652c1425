"""The rules that a person has stopped enforcing in this clone, for a while."""

from __future__ import annotations

import time

from gitlearn.stores.local.files import PAUSES

# In place of an id: every rule.
ALL = "*"


def load(folder: str) -> dict[str, float]:
    """When each pause that is still running ends, in seconds since 1970."""
    return {id: until for id, until in PAUSES.all(folder) if until > time.time()}


def covers(paused: dict[str, float], id: str) -> bool:
    return id in paused or ALL in paused


def start(folder: str, id: str, seconds: float) -> None:
    PAUSES.put(folder, id, [id, time.time() + seconds])


def end(folder: str, id: str) -> None:
    PAUSES.drop(folder, id)
