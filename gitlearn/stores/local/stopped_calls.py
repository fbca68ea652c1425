"""What each rule stopped in this clone. It holds commands and code, so it is never sent."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from gitlearn.core.guards.credentials import masked
from gitlearn.core.text import now, one_line, timestamp
from gitlearn.stores.local.files import STOPPED_CALLS

KEPT_PER_RULE = 50
MAX_CHARACTERS = 200
# Enough to hold the whole of any secret that starts within the part which is kept.
_READ_CHARACTERS = 5000


class StoppedCall(NamedTuple):
    at: str
    session: str
    call: str


def add(folder: str, id: str, session: str, call: str) -> bool:
    """Keep a call, and say whether the rule had stopped the same one earlier in the session."""
    call = one_line(masked(call[:_READ_CHARACTERS]), MAX_CHARACTERS)
    earlier = load(folder, id)
    stop = StoppedCall(timestamp(now()), session, call)
    with suppress(OSError):
        STOPPED_CALLS.put(folder, id, [*earlier, stop][-KEPT_PER_RULE:])
    return any((old.session, old.call) == (session, call) for old in earlier)


def load(folder: str, id: str) -> list[StoppedCall]:
    """The oldest first."""
    return [StoppedCall(*row) for row in STOPPED_CALLS.get(folder, id) or []]
