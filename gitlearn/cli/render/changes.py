"""Showing changes in a terminal."""

from __future__ import annotations

from collections import Counter
from difflib import SequenceMatcher

from gitlearn.cli.common import say
from gitlearn.core import fields
from gitlearn.core.layout import SHARED
from gitlearn.core.model import Learning
from gitlearn.core.text import count, one_line
from gitlearn.core.triggers import in_words
from gitlearn.stores.learnings.queue import Item
from gitlearn.workflows.review.listing import masked, summary

_HEADINGS = {"add": "New rule", "remove": "Retire"}
_ORIGINS = {"manual": "Written", "approval": "From a correction", "auto": "Proposed automatically"}
_RELATIONS = {"duplicate": "Duplicate of", "conflict": "Conflicts with", "similar": "Similar to"}


def list_changes(items: list[Item]) -> None:
    ids = Counter(item.id for item in items)
    for item in map(masked, items):
        name = item.handle if ids[item.id] > 1 else item.id
        state = "" if item.state in ("pending", "branch") else f"  ({item.state})"
        say(f"{name}  {summary(item):9} {item.learning.title}{state}")
        if item.is_from_session and item.learning.text.rstrip(".") != item.learning.title:
            say(f"    {one_line(item.learning.text)}")
        if item.can_block:
            say(f"    Can block: {item.can_block}")
        for remark, _ in _remarks(item):
            say(f"    {remark}")


def all_words(item: Item) -> str:
    """The rule's title and text, on one line."""
    rule = masked(item).learning
    return one_line(f"{rule.title}: {rule.text}" if rule.has_own_title else rule.text)


def show_change(item: Item, position: str = "") -> None:
    item = masked(item)
    heading = summary(item).capitalize()
    if item.state != "branch":
        heading = _HEADINGS.get(item.action, heading)
    say(f"{position}{heading} {item.id}", bold=True)
    if not item.learning.file.startswith(SHARED) or item.state == "uncommitted":
        state = ", uncommitted" if item.state == "uncommitted" else ""
        say(f"In {item.learning.file}{state}", fg="cyan")
    if item.before and item.before.file != item.learning.file:
        say(f"Moved from {item.before.file} to {item.learning.file}", fg="cyan")
    if item.state == "branch":
        say(f"Source: {fields.provenance(item.learning)}", fg="cyan")
    elif item.action == "add":
        say(_origin(item), fg="cyan")
    for evidence in dict.fromkeys(filter(None, [item.evidence, item.learning.ref])):
        label = "Quotation" if evidence == item.quotation else "Evidence"
        say(f"{label}: {one_line(evidence)}", fg="cyan")
    _diff(_lines(item.before, item.change.after), _lines(item.change.after, item.before))
    if item.action != "remove" and (given := in_words.lines(item.learning).get("given")):
        say(f"Given: {given}", fg="cyan")
    for remark, colour in _remarks(item):
        say(remark, fg=colour)


def _origin(item: Item) -> str:
    rule = item.learning
    if rule.shared_from:
        return f"Shared from {rule.shared_from}"
    words = "Imported" if rule.original else _ORIGINS[rule.source]
    if rule.source == "manual" and rule.author and not rule.original:
        words += f" by {rule.author}"
    if rule.run:
        words += f" in session {rule.run}"
    return f"{words}, worded by {rule.model}" if rule.model else words


def _diff(before: list[str], after: list[str]) -> None:
    for tag, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag == "equal":
            say("\n".join(f"  {line}" for line in before[i:j]))
            continue
        for line in before[i:j]:
            say(f"- {line}", fg="red")
        for line in after[k:m]:
            say(f"+ {line}", fg="green")


def _lines(learning: Learning | None, other_side: Learning | None) -> list[str]:
    if learning is None:
        return []
    settings = [
        f"({label}: {text})" for label, text in fields.reviewed(learning, other_side).items()
    ]
    has_title = learning.has_own_title or (other_side and other_side.has_own_title)
    if not has_title and other_side and other_side.category != learning.category:
        settings.insert(0, f"(category: {learning.category})")
    if has_title:
        return [f"[{learning.category}] {learning.title}", *learning.body.split("\n"), *settings]
    return [*learning.text.split("\n"), *settings]


def _remarks(item: Item) -> list[tuple[str, str]]:
    """Each with its colour."""
    remarks = [(f"Flagged: it {flag}", "red") for flag in item.flags]
    if item.action != "remove" and (refused := in_words.refused(item.learning)):
        remarks.append((f"Blocks: {refused}", "red" if item.is_newly_enforced else "cyan"))
    if item.repeats:
        remarks.append((f"Came up again in {count(item.repeats, 'other session')}", "cyan"))
    for other in item.related:
        relation = f"{_RELATIONS[other.relation]} {other.id}"
        if other.state != "in-file":
            relation += f" ({other.state})"
        remarks.append((f"{relation}: {one_line(other.text, 300)}", "yellow"))
    return remarks
