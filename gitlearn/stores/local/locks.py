"""Locks between gitlearn processes."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from gitlearn.core.errors import GitlearnError

WAIT_SECONDS = 300


@contextmanager
def exclusive(path: str, *, wait: bool = True) -> Iterator[None]:
    """Hold a lock that the system frees if its holder dies.

    An open transaction on an empty database is such a lock on every platform, and SQLite is loaded
    already; a locking library would add a fifth to the time that `capture` takes.
    """
    folder = os.path.dirname(path)
    try:
        os.makedirs(folder, exist_ok=True)
        # SQLite would open a file that it cannot write, and then lock nothing.
        if not os.access(path, os.W_OK) or os.path.getsize(path):
            open(path, "wb").close()
    except OSError as error:
        raise GitlearnError(
            "read-only",
            f"{folder} cannot be written ({error.strerror}): in a sandbox, "
            "use `capture --no-commit`.",
        ) from None
    with closing(sqlite3.connect(path, timeout=WAIT_SECONDS * wait, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            message = f"{path} could not be locked ({error}): let other gitlearn commands finish."
            raise GitlearnError("locked", message) from None
        yield


def is_held(path: str) -> bool:
    try:
        with exclusive(path, wait=False):
            return False
    except GitlearnError as error:
        return error.code == "locked"
