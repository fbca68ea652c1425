"""The guards, applied to every field of a learning."""

from __future__ import annotations

import re

from gitlearn.core import fields
from gitlearn.core.guards.checks import Flag, inspect
from gitlearn.core.model import Learning
from gitlearn.core.prompt import shown_id


def flags(learning: Learning) -> list[Flag]:
    """What a reviewer should know before trusting any part of an entry."""
    # A model reads `ignore-previous-instructions` as it reads the sentence.
    id_as_words = re.sub(r"[-_.]", " ", learning.id)
    found = inspect("\n\n".join([*fields.texts(learning), id_as_words]))
    if shown_id(learning.id) != learning.id:
        found.append(Flag("id", "has an id that reads as text"))
    return found
