"""What is said of a pull request: to its reviewers, and to its sender."""

from __future__ import annotations

from dataclasses import replace

from gitlearn.adapters.git import log
from gitlearn.core import trailers
from gitlearn.core.inert import inert
from gitlearn.core.relate.relation import VERBS
from gitlearn.core.text import count, one_line
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import inputs
from gitlearn.workflows.enforce import replay
from gitlearn.workflows.review import listing
from gitlearn.workflows.review.markdown_table import change_table

_FOOTER = (
    "To reword a rule, edit its text and keep its id. To reject one, delete its "
    "file from this branch: once this is merged, agents will not propose it again."
)


def changes_on(ws: Workspace, head: str, default: str) -> list[Item]:
    """For the description, which must say nothing that is only in this clone."""
    evidence: dict[str, str] = {}
    for commit in log.first_parents(ws.git, head, default):
        evidence |= trailers.read(commit.text)[0]
    changes = listing.on_ref(ws, head, default)
    sent = {sending.event.subject for sending in sendings.load(Events(ws))}
    items = []
    for item in listing.annotated(ws, changes, ws.snapshot(default)):
        related = [other for other in item.related if other.state != "rejected" or other.id in sent]
        items.append(replace(item, evidence=evidence.get(item.id), related=related))
    return items


def note_doubts(ws: Workspace, items: list[Item], new: set[str]) -> None:
    """Tell the sender now what the pull request's lint is likely to object to."""
    if notice := upgrade_notice(ws, items):
        ws.note(notice)
    leaving = {item.id for item in items if item.action == "remove"}
    for item in items:
        if item.id not in new:
            continue
        inputs.note_flags(ws, item.id, item.flags)
        for other in item.related:
            in_force = other.state in ("accepted", "branch") and other.id not in leaving
            if in_force and other.relation != "similar":
                verb = VERBS[other.relation]
                ws.note(f"{item.id} {verb} {other.id}, so lint may fail the pull request.")


def upgrade_notice(ws: Workspace, items: list[Item]) -> str | None:
    """For the first rule with a condition that gitlearn 0.2 ignores, and so applies too widely."""
    new = [i for i in items if i.action != "remove" and (i.learning.branches or i.learning.tools)]
    if not new:
        return None
    if any(rule.branches or rule.tools for rule in ws.snapshot(ws.default_commit).learnings):
        return None
    return (
        "Everyone must upgrade to gitlearn 0.3 before this is merged. It has the team's first rule "
        "for a `branch` or `tool`, and older versions would apply that rule everywhere."
    )


def title_and_body(ws: Workspace, items: list[Item]) -> tuple[str, str]:
    subject = count(len(items), "change")
    if len(items) == 1:
        subject = inert(one_line(listing.masked(items[0]).learning.title, 80))
    paragraphs = [change_table(items, replay.counts(ws, items)), _FOOTER]
    if notice := upgrade_notice(ws, items):
        paragraphs.insert(0, f"**{notice}**")
    return f"Rules: {subject}", "\n\n".join(paragraphs)
