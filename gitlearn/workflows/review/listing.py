"""Changes with what a reviewer needs beside them."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from gitlearn.adapters.git import refs
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.model import Learning
from gitlearn.stores import hints
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.learnings import changesets, proposals, queue
from gitlearn.stores.learnings.neighbours import Neighbours
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.inputs import flags_of

MAX_RELATED = 3


def review(
    ws: Workspace,
    ref: str | None = None,
    *,
    base: str | None = None,
    agent: str | None = None,
    semantic: bool | None = None,
) -> list[Item]:
    """The queue, people's corrections and repeated lessons first; or the changes on a ref."""
    if ref:
        target = refs.require(ws.git, base) if base else ws.trust.commit
        tip = refs.require(ws.git, _spelled_out(ws, ref))
        if base is None and (tip == target or ref == "HEAD"):
            target = ws.mainline
        items, snapshot = on_ref(ws, tip, target), ws.snapshot(target)
    else:
        items = [item for item in queue.everything(ws) if item.state != "settled"]
        snapshot = ws.trusted()
    items = annotated(ws, items, snapshot, semantic)
    if found := ws.agent(agent):
        layout = ws.trusted(found).layout
        items = [i for i in items if layout.location_of(i.learning.file) in layout.seen_by(found)]
    return sorted(items, key=lambda i: (i.state == "sent", i.learning.source == "auto", -i.repeats))


def _spelled_out(ws: Workspace, ref: str) -> str:
    """A proposal's name, or a colleague's branch without the remote's, will do."""
    fallbacks = [ref, proposals.PREFIX + ref, f"{ws.remote}/{ref}"]
    return next((name for name in fallbacks if refs.resolve_name(ws.git, name)), ref)


def on_ref(ws: Workspace, tip: str, target: str | None) -> list[Item]:
    """What a branch does to the learnings since it left `target`."""
    fork = target and refs.merge_base(ws.git, target, tip)
    if target and not fork:
        ws.note(
            "No common history is fetched, so every difference shows: run `git fetch --unshallow`."
        )
    old, new = ws.snapshot(fork or target), ws.snapshot(tip)
    changes = changesets.snapshot_changes(old, new, moves=True)
    return [Item.of(change, "branch") for change in changes]


def annotated(
    ws: Workspace,
    items: list[Item],
    snapshot: Snapshot,
    semantic: bool | None = None,
    among: list[Item] | None = None,
) -> list[Item]:
    if not items:
        return []
    events = Events(ws)
    neighbours = Neighbours(snapshot, ws.config.duplicate_overlap, ws.vectors(semantic))
    neighbours.add_queue(among or items)
    neighbours.add_past(ws, events)
    repeats = events.runs_with(("repeated", "corrected"))

    def complete(item: Item) -> Item:
        if item.action == "remove":
            return item
        found = {match.learning.id: match.related for match in neighbours.find(item.learning)[::-1]}
        related = list(found.values())[::-1]
        if opposed := snapshot.get(hints.load(ws.folder, item.id).contradicts or ""):
            others = [other for other in related if other.id != opposed.id]
            related = [queue.Related(opposed.id, "conflict", "accepted", opposed.text), *others]
        related = related[:MAX_RELATED]
        return replace(
            item, related=related, repeats=repeats[item.id], flags=flags_of(item.learning)
        )

    return [complete(item) for item in items]


def refreshed(ws: Workspace, item: Item, semantic: bool | None) -> Item | None:
    """A listed change as it is now, or None if it has been settled since."""
    items = queue.uncommitted(ws) if item.proposal is None else queue.waiting(ws)
    current = [other for other in items if other.key == item.key]
    return next(iter(annotated(ws, current, ws.trusted(), semantic, among=items)), None)


def by_pull_request(ws: Workspace) -> bool:
    return ws.trust.workflow == "pull-request"


def masked(item: Item) -> Item:
    """For showing: a hand edit or a colleague's branch has passed no guard."""

    def mask(learning: Learning) -> Learning:
        return Learning(**{name: _redacted(value) for name, value in vars(learning).items()})

    related = [replace(other, text=redact_secrets(other.text)) for other in item.related]
    return replace(
        item,
        before=item.before and mask(item.before),
        learning=mask(item.learning),
        related=related,
    )


def _redacted(value: Any) -> Any:
    if isinstance(value, list):
        return [_redacted(each) for each in value]
    return redact_secrets(value) if isinstance(value, str) else value


def _triggers(rule: Learning) -> list[list[str]]:
    return [rule.commands, rule.adds, rule.unless, rule.needs]


def summary(item: Item) -> str:
    """What a change does, in a word or two."""
    before, after = item.before, item.learning
    if item.action != "edit" or before is None:
        return "added" if item.action == "add" else "removed"
    words = ["reworded"] if (before.title, before.body) != (after.title, after.body) else []
    if before.tier != after.tier:
        words.append("promoted" if after.tier == "core" else "demoted")
    if before.paths != after.paths:
        words.append("rescoped")
    if before.enforce != after.enforce:
        words.append("enforced" if after.is_stricter_than(before) else "loosened")
    elif _triggers(before) != _triggers(after):
        words.append("triggers changed")
    if before.file != after.file:
        words.append("moved")
    return ", ".join(words) or "metadata changed"
