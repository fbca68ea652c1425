"""What this clone heard about each rule. It may quote commands and people, so it is never sent."""

from __future__ import annotations

from gitlearn.core.model import Hint
from gitlearn.stores import hook_state

KEPT_REPEATS = 5


def save(folder: str, id: str, hint: Hint) -> None:
    hook_state.put(folder, "hints", id, hint)


def load(folder: str, id: str) -> Hint:
    return Hint(*hook_state.get(folder, "hints", id) or [])


def add_repeat(folder: str, id: str, words: str) -> None:
    hook_state.put(folder, "repeats", id, [*repeats(folder, id), words][-KEPT_REPEATS:])


def repeats(folder: str, id: str) -> list[str]:
    """The words in which people last said a rule again."""
    return list(hook_state.get(folder, "repeats", id) or [])
