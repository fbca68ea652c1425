"""What went wrong where nobody was looking. `status` shows it until the same thing succeeds."""

from __future__ import annotations

from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import now, timestamp
from gitlearn.stores.local.files import FAILURES


def add(folder: str, what: str, why: str | Exception) -> None:
    message = str(why) if isinstance(why, str | GitlearnError) else f"{type(why).__name__}: {why}"
    FAILURES.put(folder, what, [timestamp(now()), what, message])


def clear(folder: str, what: str) -> None:
    FAILURES.drop(folder, what)


def load(folder: str) -> list[list[str]]:
    """The time, the subject and the message of each."""
    return sorted(FAILURES.all(folder))
