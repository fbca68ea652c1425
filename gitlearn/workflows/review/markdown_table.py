"""Changes as a markdown table, for a pull request's description, a comment or a job summary."""

from __future__ import annotations

import re

from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.model import Learning
from gitlearn.core.relate.relation import VERBS
from gitlearn.core.text import count, markdown_text, one_line
from gitlearn.stores.learnings.queue import Item
from gitlearn.workflows.review.listing import summary

CELL_CHARACTERS = 400


def change_table(items: list[Item]) -> str:
    if not items:
        return "No learning changes."
    rows = [_row(item) for item in items]
    head = ["| Change | Source | Evidence | Repeats | Related |", "|---|---|---|---|---|"]
    return "\n".join(head + [f"| {' | '.join(row)} |" for row in rows])


def _cell(text: str) -> str:
    return markdown_text(one_line(redact_secrets(text), CELL_CHARACTERS))


def _row(item: Item) -> list[str]:
    related = [
        f"{VERBS[other.relation]} {_cell(other.id)} ({other.state}): {_cell(other.text)}"
        for other in item.related
    ]
    cells = [_change(item), _source(item.learning), _evidence(item), [str(item.repeats)], related]
    return ["<br>".join(lines) for lines in cells]


def _change(item: Item) -> list[str]:
    learning = item.learning
    labels = [learning.category, *(["core"] if learning.tier == "core" else []), *learning.paths]
    lines = [f"**{summary(item).capitalize()}** {_cell(item.id)} ({_cell(', '.join(labels))})"]
    if learning.has_own_title:
        lines.append(f"**{_cell(learning.title)}**")
    lines.append(_cell(learning.text))
    if item.before and item.before.text != learning.text:
        lines.append(f"Was: {_cell(item.before.text)}")
    if item.before and item.before.file != learning.file:
        lines.append(f"From {_cell(item.before.file)} to {_cell(learning.file)}")
    return lines + [f"**Flagged:** it {_cell(flag)}" for flag in item.flags]


def _source(learning: Learning) -> list[str]:
    confidence = "" if learning.confidence is None else f" {learning.confidence:.2f}"
    parts = [learning.source + confidence, learning.author, learning.model, learning.run]
    return [_cell(part) for part in parts if part]


def _evidence(item: Item) -> list[str]:
    learning = item.learning
    lines = [_cell(item.evidence)] if item.evidence and item.evidence != learning.ref else []
    if ref := redact_secrets(learning.ref or ""):
        is_link = re.fullmatch(r"https?://[\w./#?=&%~:+-]+", ref)
        lines.append(f"<{ref}>" if is_link else _cell(ref))
    if learning.derived_from:
        lines.append(f"from {count(len(learning.derived_from), 'source')}")
    return lines
