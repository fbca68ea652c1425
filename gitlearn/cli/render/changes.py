"""Showing changes in a terminal."""

from __future__ import annotations

from difflib import SequenceMatcher

from gitlearn.cli.common import say
from gitlearn.core.model import Learning
from gitlearn.core.text import count, one_line
from gitlearn.stores.learnings.queue import Item
from gitlearn.workflows.review.listing import masked, summary

_RELATIONS = {"duplicate": "Duplicate of", "conflict": "Conflicts with", "similar": "Similar to"}


def provenance(learning: Learning) -> str:
    parts = [
        learning.source + ("" if learning.confidence is None else f" {learning.confidence:.2f}")
    ]
    labelled = {
        "by": learning.author,
        "model": learning.model,
        "run": learning.run,
        "on": learning.date,
    }
    return ", ".join(
        parts + [f"{label} {one_line(value)}" for label, value in labelled.items() if value]
    )


def list_changes(items: list[Item]) -> None:
    ids = [item.id for item in items]
    for item in map(masked, items):
        name = item.handle if ids.count(item.id) > 1 else item.id
        say(
            f"{name}  {summary(item):9} {item.state:11} {item.learning.source:8} "
            f"{item.learning.title}"
        )
        for remark, _ in _remarks(item):
            say(f"    {remark}")


def show_change(item: Item, position: str = "") -> None:
    item = masked(item)
    say(f"{position}{summary(item).capitalize()} {item.id}  {item.learning.file}", bold=True)
    if item.before and item.before.file != item.learning.file:
        say(f"Was in {item.before.file}", fg="cyan")
    say(
        f"Source: {provenance(item.learning)}"
        + ("; uncommitted" if item.state == "uncommitted" else ""),
        fg="cyan",
    )
    for evidence in dict.fromkeys(filter(None, [item.evidence, item.learning.ref])):
        say(f"Evidence: {one_line(evidence)}", fg="cyan")
    before, after = _lines(item.before), _lines(item.change.after)
    for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        for line in before[i:j]:
            say(f"  {line}") if tag == "equal" else say(f"- {line}", fg="red")
        for line in after[k:m] if tag != "equal" else []:
            say(f"+ {line}", fg="green")
    for remark, colour in _remarks(item):
        say(remark, fg=colour)


def _lines(learning: Learning | None) -> list[str]:
    if learning is None:
        return []
    sources = learning.derived_from
    fields = {
        "tier": learning.tier if learning.tier == "core" else "",
        "paths": ", ".join(learning.paths),
        "from": ", ".join(sources[:3]) + (f" and {len(sources) - 3} more" if sources[3:] else ""),
        "distinct": ", ".join(learning.distinct),
    }
    settings = [f"({key}: {one_line(value)})" for key, value in fields.items() if value]
    return [f"[{learning.category}] {learning.title}", *learning.body.split("\n"), *settings]


def _remarks(item: Item) -> list[tuple[str, str]]:
    remarks = [(f"Flagged: it {flag}", "red") for flag in item.flags]
    remarks += (
        [(f"Learned again in {count(item.repeats, 'other run')}", "cyan")] if item.repeats else []
    )
    return remarks + [
        (
            f"{_RELATIONS[other.relation]} {other.id} ({other.state}): {one_line(other.text, 300)}",
            "yellow",
        )
        for other in item.related
    ]
