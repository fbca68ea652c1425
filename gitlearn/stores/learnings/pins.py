"""Keeping shared.yaml in step with the copies: it changes in the commit that changes them."""

from __future__ import annotations

from collections.abc import Iterable

from gitlearn.core import sources
from gitlearn.core.config import check
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Change, Learning
from gitlearn.core.sources import Source
from gitlearn.stores.learnings import queue
from gitlearn.stores.learnings.changesets import Amendments
from gitlearn.stores.learnings.queue import Item
from gitlearn.stores.ledger import sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.files import PINS
from gitlearn.stores.workspace import Workspace


def read(data: bytes | None) -> dict[str, Source]:
    found, problems = sources.parse(data)
    check(sources.PATH, problems)
    return found


def in_force(ws: Workspace) -> dict[str, Source]:
    return read(ws.settings_file(sources.PATH))


def remember(ws: Workspace, proposal: str, name: str, source: Source | None) -> None:
    """The pin that is to land with a proposal's changes. None removes the source."""
    PINS.put(ws.folder, proposal, [name, source])


def proposed(ws: Workspace, items: Iterable[Item]) -> dict[str, Source | None]:
    pins = {}
    for proposal in dict.fromkeys(item.proposal or "" for item in items if item.is_from_source):
        if stored := PINS.get(ws.folder, proposal):
            name, values = stored
            pins[name] = Source(*values) if values else None
    return pins


def lost(ws: Workspace, items: Iterable[Item]) -> dict[queue.Key, GitlearnError]:
    """The changes from a source that cannot be accepted, because their pin is gone."""
    errors = {}
    for item in items:
        if item.is_from_source and not PINS.get(ws.folder, item.proposal or ""):
            errors[item.key] = GitlearnError(
                "shared",
                "this clone has lost the record of where it was copied from",
                "run the `gitlearn shared` command that proposed it again",
            )
    return errors


def amendments(ws: Workspace, items: list[Item], changes: list[Change]) -> Amendments:
    """A copy that is rejected, or removed here and not by its source, is skipped from then on."""
    pins = proposed(ws, items)
    removed = {change.id for change in changes if change.after is None}
    added = {change.id for change in changes if change.before is None}
    # A source stays until the last of its copies goes.
    for name in [name for name, source in pins.items() if source is None]:
        copies = {rule.id for rule in ws.trusted().learnings if rule.shared_from == name}
        if copies - removed:
            del pins[name]
    by_source = {i.id for i in items if i.is_from_source and i.learning.shared_from in pins}
    dropped = [change.learning for change in changes if change.id in removed - by_source]
    if pins:
        dropped += _rejected_additions(ws)
    dropped = [rule for rule in dropped if rule.shared_from]

    def amend(data: bytes | None) -> bytes | None:
        old = read(data)
        new = {name: source for name, source in {**old, **pins}.items() if source}
        for name, source in new.items():
            skip = {*source.skip, *old.get(name, source).skip}
            skip |= {rule.id for rule in dropped if rule.shared_from == name}
            new[name] = source._replace(skip=sorted(skip - added))
        return sources.render(new)

    return {sources.PATH: amend} if pins or dropped else {}


def _rejected_additions(ws: Workspace) -> list[Learning]:
    """Except those that have been offered again, or accepted, since."""
    waiting = {item.id for item in queue.waiting(ws)}
    rejected = [c.learning for c in sendings.rejections(Events(ws)) if c.action == "add"]
    return [rule for rule in rejected if rule.id not in waiting and not ws.trusted().get(rule.id)]
