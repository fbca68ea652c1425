"""One question to a host's own model, and which of its models to ask."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from gitlearn.core.errors import GitlearnError

# A mid-sized model of the same maker, for each family of large ones. If a provider no longer has
# the name, the call falls back to the session's own model.
_MID_SIZED = {
    r"claude.*(?:opus|fable)": "claude-sonnet-5",
    r"gpt.*astra": "gpt-6-sol",
    r"gemini.*(?:pro|argon)": "gemini-3.8-flash",
}


class UnreachableModelError(GitlearnError):
    """A call that cannot work from here, however often it is tried."""


class ModelCall(NamedTuple):
    # An empty folder to run in.
    folder: str
    # None leaves each of these to the host.
    model: str | None = None
    provider: str | None = None
    schema: dict[str, Any] | None = None


def mid_sized_first(own: str | None) -> list[str | None]:
    """The session's own model, after a mid-sized one if it is large."""
    for large, smaller in _MID_SIZED.items():
        if own and re.match(large, own):
            return [smaller, own]
    return [own]


def other_provider(problem: str) -> GitlearnError:
    """The refusal of a call that could take a session to a provider which has not seen it."""
    advice = "say where it may go, as `git config gitlearn.model host/NAME` or PROVIDER/MODEL"
    return UnreachableModelError("model", f"{problem}, so the session was not sent", advice)
