"""Changes as a markdown table, for a pull request's description, a comment or a job summary."""

from __future__ import annotations

import re

from gitlearn.core.text import count, markdown_text, one_line
from gitlearn.workflows.queue import Item
from gitlearn.workflows.review import masked, summary

CELL_CHARACTERS = 400


def change_table(items: list[Item]) -> str:
    if not items:
        return "No learning changes."
    rows = [_row(masked(item)) for item in items]
    head = ["| Change | Source | Evidence | Repeats | Related |", "|---|---|---|---|---|"]
    return "\n".join(head + [f"| {' | '.join(row)} |" for row in rows])


def _cell(text: str) -> str:
    return markdown_text(one_line(text, CELL_CHARACTERS))


def _row(item: Item) -> list[str]:
    learning = item.learning
    labels = [learning.category, *(["core"] if learning.tier == "core" else []), *learning.paths]
    change = [f"**{summary(item).capitalize()}** {_cell(item.id)} ({_cell(', '.join(labels))})"]
    if learning.has_own_title:
        change.append(f"**{_cell(learning.title)}**")
    change.append(_cell(learning.text))
    if item.before and item.before.text != learning.text:
        change.append(f"Was: {_cell(item.before.text)}")
    change += [f"**Flagged:** it {_cell(flag)}" for flag in item.flags]

    confidence = "" if learning.confidence is None else f" {learning.confidence:.2f}"
    source = [learning.source + confidence, learning.author, learning.model, learning.run]
    evidence = [_cell(item.evidence)] if item.evidence and item.evidence != learning.ref else []
    if learning.ref:
        is_link = re.fullmatch(r"https?://[\w./#?=&%~:+-]+", learning.ref)
        evidence.append(f"<{learning.ref}>" if is_link else _cell(learning.ref))
    if learning.derived_from:
        evidence.append(f"from {count(len(learning.derived_from), 'source')}")
    related = [f"{r.relation} of {_cell(r.id)} ({r.state}): {_cell(r.text)}" for r in item.related]
    cells = [
        change,
        [_cell(part) for part in source if part],
        evidence,
        [str(item.repeats)],
        related,
    ]
    return ["<br>".join(lines) for lines in cells]
