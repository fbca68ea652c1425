"""The guards, applied to every field of a rule."""

from __future__ import annotations

import re
from typing import Any

from gitlearn.core import fields
from gitlearn.core.guards.checks import Flag, inspect, redact_secrets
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


def masked(learning: Learning) -> Learning:
    """The rule without secrets, for showing. One that was edited by hand may hold some."""
    text = "\n".join(fields.texts(learning))
    if redact_secrets(text) == text:
        return learning
    return Learning(**{name: _redacted(value) for name, value in vars(learning).items()})


def _redacted(value: Any) -> Any:
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    return redact_secrets(value) if isinstance(value, str) else value
