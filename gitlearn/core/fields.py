"""The one table of a rule's metadata.

Reading, writing, import, edit, review, `show` and the guards all loop over it, so a new key needs
only a row here and an attribute of `Learning` and `Draft`.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from gitlearn.core.constants import SOURCES
from gitlearn.core.model import ENFORCEMENTS, INACTIVE_STATES, TIERS, Learning
from gitlearn.core.text import one_line

Kind = Literal["text", "list", "choice", "fraction", "count", "date"]
# A review always shows a `setting`, and shows `provenance` on one line unless it changed.
Role = Literal["id", "provenance", "setting", "counter", "digest"]


class Field(NamedTuple):
    # As written in the file.
    key: str
    # Of `Learning` and `Draft`, and so the key in JSON.
    attribute: str
    # As shown to people.
    label: str
    kind: Kind = "text"
    role: Role = "setting"
    choices: tuple[str, ...] = ()
    # The value that goes without saying, and is not written.
    default: str | None = None
    synonyms: tuple[str, ...] = ()

    def value(self, learning: Learning) -> Any:
        """None for a field that is not set."""
        value = getattr(learning, self.attribute)
        return None if value in ([], self.default) else value


# In the order written.
FIELDS = (
    Field("id", "id", "id", role="id"),
    Field("confidence", "confidence", "confidence", "fraction", "provenance"),
    Field("applied", "applied", "applied", "count", "counter", synonyms=("injected",)),
    Field("src", "source", "source", "choice", "provenance", tuple(SOURCES), synonyms=("source",)),
    Field("sess", "run", "run", role="provenance"),
    Field("date", "date", "on", "date", "provenance"),
    Field("by", "author", "by", role="provenance"),
    Field("tier", "tier", "tier", "choice", choices=TIERS, default="pattern"),
    Field("paths", "paths", "paths", "list", synonyms=("path",)),
    Field("command", "commands", "on command", "list", synonyms=("commands",)),
    Field("adds", "adds", "on adding", "list"),
    Field("unless", "unless", "unless", "list"),
    Field("needs", "needs", "needs", "list"),
    Field("branch", "branches", "on branch", "list", synonyms=("branches",)),
    Field("tool", "tools", "on tool", "list", synonyms=("tools",)),
    Field("enforce", "enforce", "enforce", "choice", choices=ENFORCEMENTS),
    Field("model", "model", "model", role="provenance"),
    Field("reviewer", "reviewer", "reviewer"),
    Field("ref", "ref", "ref", role="provenance"),
    Field("of", "original", "original", role="digest"),
    Field("link", "link", "link", role="digest"),
    Field("cut", "cut", "cut", role="digest"),
    Field("from", "derived_from", "from", "list"),
    Field("distinct", "distinct", "distinct", "list"),
    Field("state", "state", "state", "choice", choices=("active", *INACTIVE_STATES)),
)
BY_KEY: dict[str, Field] = {}
for _field in FIELDS:
    BY_KEY.update(dict.fromkeys((_field.key, *_field.synonyms), _field))
# All that a rule says, as opposed to where it is kept.
ATTRIBUTES = ("title", "body", "category", *(field.attribute for field in FIELDS), "extra")
OTHER_KEYS = "other keys"
# A distilled rule may come from hundreds of decisions.
LISTED_SOURCES = 10


def texts(values: Any) -> list[str]:
    """Every piece of text in a rule or a draft, for the guards."""
    found = []
    for attribute in ATTRIBUTES:
        value = getattr(values, attribute)
        if isinstance(value, list):
            found += value
        elif isinstance(value, str):
            found.append(value)
    return found


def described(learning: Learning, role: Role) -> dict[str, str]:
    """The fields of one role that are set, in words, by label."""
    words = {}
    for field in FIELDS:
        value = field.value(learning)
        if field.role == role and value is not None:
            words[field.label] = _in_words(field, value)
    if role == "setting" and learning.unknown_keys:
        words[OTHER_KEYS] = one_line(", ".join(learning.unknown_keys))
    return words


def _in_words(field: Field, value: Any) -> str:
    if field.attribute == "derived_from" and len(value) > LISTED_SOURCES:
        value = [*value[:LISTED_SOURCES], f"and {len(value) - LISTED_SOURCES} more"]
    if field.kind == "fraction" and round(value, 2) == value:
        return f"{value:.2f}"
    return one_line(", ".join(value) if field.kind == "list" else str(value))


def reviewed(learning: Learning, other_side: Learning | None) -> dict[str, str]:
    """What a review lists for one side of a change: its settings, and provenance that differs."""
    words = described(learning, "setting")
    if other_side:
        unchanged = described(other_side, "provenance").items()
        words.update(
            row for row in described(learning, "provenance").items() if row not in unchanged
        )
    return words


def provenance(learning: Learning) -> str:
    """Where a rule came from, on one line. Its `ref` is left to be shown as evidence."""
    words = described(learning, "provenance")
    words.pop("ref", None)
    source = f"{words.pop('source')} {words.pop('confidence', '')}".rstrip()
    return ", ".join([source, *(f"{label} {value}" for label, value in words.items())])
