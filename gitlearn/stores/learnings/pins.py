"""Keeping shared.yaml in step with the copies: it changes in the commit that changes them."""

from __future__ import annotations

from collections.abc import Iterable

from gitlearn.core import sources
from gitlearn.core.config import check
from gitlearn.core.model import Change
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
    names = dict.fromkeys(item.proposal or "" for item in items if item.is_from_source)
    rows = filter(None, (PINS.get(ws.folder, name) for name in names))
    return {name: values and Source(*values) for name, values in rows}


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
    by_source = {item.id for item in items if item.learning.shared_from in pins}
    by_source &= {item.id for item in items if item.is_from_source}
    dropped = [c.learning for c in changes if c.after is None and c.id not in by_source]
    if pins:
        rejected = (c.learning for c in sendings.rejections(Events(ws)) if c.action == "add")
        # Unless it has been offered again since.
        waiting = {item.id for item in queue.waiting(ws)}
        dropped += [r for r in rejected if r.id not in waiting and ws.trusted().get(r.id) is None]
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
