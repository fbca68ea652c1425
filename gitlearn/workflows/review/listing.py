"""Changes with what a reviewer needs beside them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from gitlearn.adapters.git import refs
from gitlearn.core.guards import entry as guards
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.model import Change, Learning
from gitlearn.core.relate.relation import Relation
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.index.vectors import INLINE_LIMIT
from gitlearn.stores.learnings import changesets, instructions, link_check, links, proposals, queue
from gitlearn.stores.learnings.neighbours import Match, Neighbours
from gitlearn.stores.learnings.queue import Item, Related
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local import proposal_notes
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.inputs import flags_of
from gitlearn.workflows.review.offers import Offers

MAX_RELATED = 3


def review(
    ws: Workspace,
    ref: str | None = None,
    *,
    base: str | None = None,
    agent: str | None = None,
    semantic: bool | None = None,
) -> list[Item]:
    """The queue in the order of review, or the changes on a ref."""
    if ref:
        target = refs.require(ws.git, base) if base else ws.trust.commit
        tip = refs.require(ws.git, _spelled_out(ws, ref))
        if base is None and (tip == target or ref == "HEAD"):
            target = ws.mainline
        items, snapshot = on_ref(ws, tip, target), ws.snapshot(target)
        changed = {item.id for item in items}
        items += [item for item in _ended_by_their_line(ws, tip, target) if item.id not in changed]
    else:
        items = [item for item in queue.everything(ws) if item.state != "settled"]
        items = with_offers(with_contradicted_lines(ws, items), Offers(ws))
        snapshot = ws.trusted()
    items = seen_by(ws, annotated(ws, items, snapshot, semantic), agent)
    return in_order(items, {item.id: item.repeats for item in items})


def _spelled_out(ws: Workspace, ref: str) -> str:
    """A proposal's name, or a colleague's branch without the remote's, will do."""
    fallbacks = [ref, proposals.PREFIX + ref, f"{ws.remote}/{ref}"]
    return next((name for name in fallbacks if refs.resolve_name(ws.git, name)), ref)


def on_ref(ws: Workspace, tip: str, target: str | None) -> list[Item]:
    """What a branch does to the rules since it left `target`."""
    fork = target and refs.merge_base(ws.git, target, tip)
    if target and not fork:
        ws.note(
            "No common history is fetched, so every difference shows: run `git fetch --unshallow`."
        )
    old, new = ws.snapshot(fork or target), ws.snapshot(tip)
    changes = changesets.snapshot_changes(old, new, moves=True)
    return [Item.of(change, "branch") for change in changes]


def _ended_by_their_line(ws: Workspace, tip: str, target: str | None) -> list[Item]:
    """A branch that deletes or changes a rule's line of AGENTS.md removes that rule."""
    if not target:
        return []
    fork = refs.merge_base(ws.git, target, tip) or target
    snapshot = ws.snapshot(fork)
    linked = snapshot.load(links.imported_rows(snapshot))
    if not linked:
        return []
    stale = link_check.check(linked, instructions.at(ws, tip)).stale
    if not stale:
        return []
    held = link_check.check(linked, instructions.at(ws, fork)).found
    items = []
    for each in stale:
        if each.rule.id in held:
            item = Item.of(Change(each.rule, None), "branch")
            items.append(replace(item, evidence=each.problem()))
    return items


def annotated(
    ws: Workspace, items: list[Item], snapshot: Snapshot, semantic: bool | None = None
) -> list[Item]:
    if semantic is None and len(items) > INLINE_LIMIT:
        # Embedding each of so many would take most of a minute.
        semantic = False
    if not items:
        return []
    annotator = Annotator(ws, items, snapshot, semantic)
    return [annotator.complete(item) for item in items]


def with_offers(items: list[Item], offers: Offers) -> list[Item]:
    result = []
    for item in items:
        offer = offers.of(item)
        result.append(replace(item, can_block=offer.refuses if offer else None))
    return result


def with_contradicted_lines(ws: Workspace, items: list[Item]) -> list[Item]:
    """Each new wording is related to the lines of AGENTS.md and the like that it contradicts."""
    matcher = None
    result = []
    for item in items:
        rule = item.learning
        is_reworded = item.before is None or item.before.text != rule.text
        if item.action != "remove" and is_reworded and rule.link in (None, link_check.UNLINKED):
            matcher = matcher or link_check.matcher_for(instructions.for_whole_repository(ws))
            lines = link_check.contradicted(rule, matcher, ws.config.duplicate_overlap)
            related = [Related(line.id, "conflict", "in-file", line.text) for line in lines]
            item = replace(item, related=related[:MAX_RELATED])
        result.append(item)
    return result


class Annotator:
    """Reads the queue and the past once, and then annotates any change quickly."""

    def __init__(
        self, ws: Workspace, items: list[Item], snapshot: Snapshot, semantic: bool | None
    ) -> None:
        self.ws, self.snapshot, events = ws, snapshot, Events(ws)
        self.neighbours = Neighbours(snapshot, ws.config.duplicate_overlap, ws.vectors(semantic))
        self.neighbours.add_queue(items)
        self.neighbours.add_past(ws, events)
        self.repeats = events.runs_with(("repeated", "corrected"))

    def matches(self, learning: Learning) -> list[Match]:
        """Each related rule once, the closest first."""
        found = self.neighbours.find(learning)
        named = proposal_notes.load(self.ws.folder, learning.id).contradicts
        if named and (opposed := self.snapshot.get(named)):
            found.insert(0, Match(opposed, "accepted", Relation("conflict", 0, True)))
        first: dict[str, Match] = {}
        for match in found:
            first.setdefault(match.learning.id, match)
        return list(first.values())

    def complete(self, item: Item, matches: list[Match] | None = None) -> Item:
        if item.action == "remove":
            return item
        matches = self.matches(item.learning) if matches is None else matches
        related = [other for other in item.related if other.state == "in-file"]
        related += [match.related for match in matches[:MAX_RELATED]]
        flags = flags_of(item.learning)
        return replace(item, related=related, repeats=self.repeats[item.id], flags=flags)


def in_order(items: list[Item], repeats: Mapping[str, int]) -> list[Item]:
    """First what can be enforced, then people's own rules, and of those the most repeated."""

    def position(item: Item) -> tuple[bool, bool, bool, int]:
        is_auto = item.learning.source == "auto"
        return item.state == "sent", not item.can_block, is_auto, -repeats.get(item.id, 0)

    return sorted(items, key=position)


def seen_by(ws: Workspace, items: list[Item], agent: str | None) -> list[Item]:
    if (found := ws.agent(agent)) is None:
        return items
    layout = ws.trusted(found).layout
    return [i for i in items if layout.location_of(i.learning.file) in layout.seen_by(found)]


def by_pull_request(ws: Workspace) -> bool:
    return ws.trust.workflow == "pull-request"


def masked(item: Item) -> Item:
    related = [replace(other, text=redact_secrets(other.text)) for other in item.related]
    return replace(
        item,
        before=item.before and guards.masked(item.before),
        learning=guards.masked(item.learning),
        related=related,
        can_block=item.can_block and redact_secrets(item.can_block),
    )


def _triggers(rule: Learning) -> list[list[str]]:
    return [rule.commands, rule.adds, rule.unless, rule.needs, rule.branches, rule.tools]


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
