"""Changes as a markdown table, for a pull request's description, a comment or a job summary."""

from __future__ import annotations

import re

from gitlearn.core import fields
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.inert import inert
from gitlearn.core.relate.relation import VERBS
from gitlearn.core.text import markdown_text, one_line
from gitlearn.core.triggers import in_words
from gitlearn.stores.learnings.queue import Item
from gitlearn.workflows.review.listing import summary

CELL_CHARACTERS = 400


def change_table(items: list[Item], replays: dict[str, str] | None = None) -> str:
    if not items:
        return "No rule changes."
    rows = [_row(item, (replays or {}).get(item.id)) for item in items]
    head = ["| Change | Source | Evidence | Repeats | Related |", "|---|---|---|---|---|"]
    return "\n".join(head + [f"| {' | '.join(row)} |" for row in rows])


def _cell(text: str) -> str:
    return markdown_text(inert(one_line(redact_secrets(text), CELL_CHARACTERS), mentions=False))


def _row(item: Item, replay: str | None) -> list[str]:
    related = [
        f"{VERBS[other.relation]} {_cell(other.id)} ({other.state}): {_cell(other.text)}"
        for other in item.related
    ]
    change = _change(item)
    if replay:
        change.append(f"It {replay}.")
    cells = [
        change,
        [_cell(fields.provenance(item.learning))],
        _evidence(item),
        [str(item.repeats)],
        related,
    ]
    return ["<br>".join(lines) for lines in cells]


def _change(item: Item) -> list[str]:
    learning = item.learning
    lines = [f"**{summary(item).capitalize()}** {_cell(item.id)} ({_cell(learning.category)})"]
    if learning.has_own_title:
        lines.append(f"**{_cell(learning.title)}**")
    lines.append(_cell(learning.text))
    if item.before and item.before.text != learning.text:
        lines.append(f"Was: {_cell(item.before.text)}")
    if item.before and item.before.has_own_title and item.before.title != learning.title:
        lines.append(f"Title was: {_cell(item.before.title)}")
    lines += _settings(item)
    for label, words in in_words.lines(learning).items():
        lines.append(f"**{label.capitalize()}:** {_cell(words)}")
    if item.before and item.before.file != learning.file:
        lines.append(f"From {_cell(item.before.file)} to {_cell(learning.file)}")
    return lines + [f"**Flagged:** it {_cell(flag)}" for flag in item.flags]


def _settings(item: Item) -> list[str]:
    """Each setting and, where an edit changes it, what it was."""
    before = item.before if item.action == "edit" else None
    new = fields.reviewed(item.learning, before)
    old = fields.reviewed(before, item.learning) if before else new
    if before and before.category != item.learning.category:
        old["category"], new["category"] = before.category, item.learning.category
    lines = []
    for label in {**new, **old}:
        line = f"{label.capitalize()}: {_cell(new.get(label, 'none'))}"
        if old.get(label) != new.get(label):
            line += f" (was {_cell(old.get(label, 'none'))})"
        lines.append(line)
    return lines


def _evidence(item: Item) -> list[str]:
    learning = item.learning
    lines = [_cell(item.evidence)] if item.evidence and item.evidence != learning.ref else []
    if ref := redact_secrets(learning.ref or ""):
        is_link = re.fullmatch(r"https?://[\w./#?=&%~:+-]+", ref)
        lines.append(f"<{ref}>" if is_link else _cell(ref))
    return lines
