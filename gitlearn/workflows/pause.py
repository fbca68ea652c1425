"""Suspending a rule's enforcement in this clone, so that a wrong block costs seconds."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timezone

from gitlearn.core import events
from gitlearn.core.errors import GitlearnError, UsageError
from gitlearn.core.text import timestamp
from gitlearn.stores.learnings import accepted, instructions, links, queue
from gitlearn.stores.ledger import ledger
from gitlearn.stores.local import pauses
from gitlearn.stores.workspace import Workspace

DEFAULT_DURATION = "1h"
MAX_DAYS = 30
_DAY = 86400
_UNITS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": _DAY, "weeks": 7 * _DAY}
_SHORT_UNITS = {"secs": 1, "mins": 60, "hrs": 3600}


@dataclass(frozen=True)
class Pause:
    # None for a pause of every rule.
    id: str | None
    until: str


@dataclass(frozen=True)
class Paused:
    started: Pause | None
    ended: list[Pause]
    # All that are running now.
    paused: list[Pause]


def pause(ws: Workspace, id: str | None = None, *, duration: str = DEFAULT_DURATION) -> Paused:
    """With no id, every rule. A duration of 0 ends that rule's pause or, with no id, all pauses."""
    seconds = parse_duration(duration)
    if seconds == 0:
        return _end(ws, id)
    name = pauses.ALL if id is None else _rule_named(ws, id)
    pauses.start(ws.folder, name, seconds)
    if id is not None and ws.trusted().get(name):
        ledger.record(ws, [events.paused(name)])
    now_paused = running(ws)
    started = [each for each in now_paused if (each.id or pauses.ALL) == name]
    return Paused(started[0] if started else None, [], now_paused)


def running(ws: Workspace) -> list[Pause]:
    found = []
    for name, until in sorted(pauses.load(ws.folder).items()):
        end = timestamp(datetime.fromtimestamp(until, timezone.utc))
        found.append(Pause(None if name == pauses.ALL else name, end))
    return found


def parse_duration(text: str) -> float:
    """Seconds, from `90m`, `1.5 hours` or `1h30m`."""
    text = text.strip().lower()
    if text == "0":
        return 0
    part = r"(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*"
    wrong = UsageError(f"'{text}' is not a length of time: give one such as 30m, 2h or 1d, or 0.")
    if not re.fullmatch(f"(?:{part})+", text):
        raise wrong
    seconds = 0.0
    for number, unit in re.findall(part, text):
        sizes = [size for name, size in (_UNITS | _SHORT_UNITS).items() if name.startswith(unit)]
        if not sizes:
            raise wrong
        seconds += float(number) * sizes[0]
    if seconds > MAX_DAYS * _DAY:
        raise UsageError(
            f"A pause lasts at most {MAX_DAYS} days. "
            "To stop enforcing a rule for good, run `gitlearn edit ID --enforce none`."
        )
    return seconds


def _end(ws: Workspace, id: str | None) -> Paused:
    ending = running(ws)
    if id is not None:
        name = queue.complete_id(id, [each.id for each in ending if each.id]) or _rule_named(ws, id)
        ending = [each for each in ending if each.id == name]
    for each in ending:
        pauses.end(ws.folder, each.id or pauses.ALL)
    return Paused(None, ending, running(ws))


def _rule_named(ws: Workspace, name: str) -> str:
    """A rule's whole id, or the `FILE:LINE` of a passage that no rule is linked to."""
    if id := queue.complete_id(name, [rule.id for rule in accepted.rules(ws)]):
        return id
    if ws.trusted().get(name):
        return name
    if instructions.is_place(name):
        return links.linked_at(ws, name) or instructions.passage_at(ws, name).id
    raise GitlearnError("unknown-id", f"No rule has the id '{name}': see `gitlearn list`.")
