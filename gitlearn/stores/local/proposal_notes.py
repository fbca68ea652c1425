"""What this clone knows of a proposal. It may quote commands and people, so it is never sent."""

from __future__ import annotations

from gitlearn.core.model import ProposalNote
from gitlearn.stores.local.files import PROPOSAL_NOTES, REPEATS

KEPT_REPEATS = 5


def save(folder: str, id: str, note: ProposalNote) -> None:
    PROPOSAL_NOTES.put(folder, id, note)


def load(folder: str, id: str) -> ProposalNote:
    return ProposalNote(*PROPOSAL_NOTES.get(folder, id) or [])


def add_repeat(folder: str, id: str, words: str) -> None:
    REPEATS.put(folder, id, [*repeats(folder, id), words][-KEPT_REPEATS:])


def repeats(folder: str, id: str) -> list[str]:
    """The words in which people last said a rule again."""
    return list(REPEATS.get(folder, id) or [])
