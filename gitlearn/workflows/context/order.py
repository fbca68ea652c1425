"""Which rules come first. Each function gives rows in order, with the reason for each."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import timedelta

from gitlearn.core.text import now
from gitlearn.stores.index import search
from gitlearn.stores.index.snapshot import mask_of
from gitlearn.stores.ledger.reader import Events
from gitlearn.workflows.context.selection import LEAST_TOKENS, Selection

RECENT_DAYS = 30
Ordered = dict[int, str]


def untriggered(chosen: Selection, events: Events) -> Ordered:
    """The rules with no trigger: recent corrections, then by record, then the strongest."""
    order = _by_merit(chosen, events, chosen.snapshot.untriggered(chosen.pool, _most(chosen)))
    rows = chosen.snapshot.rule_rows(order)
    return {row.number: order[row.number] for row in rows if not row.has_trigger}


def every_rule(chosen: Selection, events: Events) -> Ordered:
    """In the same order, with or without a trigger."""
    return _by_merit(chosen, events, chosen.snapshot.strongest(chosen.pool, _most(chosen)))


def _most(chosen: Selection) -> int:
    """No more rules than this can fit."""
    return max(chosen.room, 0) // LEAST_TOKENS


def _by_merit(chosen: Selection, events: Events, strongest: list[int]) -> Ordered:
    snapshot, pool, most = chosen.snapshot, chosen.pool, _most(chosen)
    since = (now() - timedelta(days=RECENT_DAYS)).date().isoformat()
    scores, repeated_ids = _records(events, since)
    recorded = snapshot.rule_rows(snapshot.with_ids(pool, scores))
    recorded.sort(key=lambda row: -scores[row.id])
    repeated = [row.number for row in recorded if row.id in repeated_ids]
    proven = [row.number for row in recorded if scores[row.id] > 0]
    own = chosen.own_rows(snapshot.strongest(pool)) if chosen.request.agent else []
    groups = [
        (chosen.core_over_ceiling, "core, but over the core's ceiling"),
        (own, "the agent's own"),
        (repeated, "a person had to repeat it lately"),
        (snapshot.corrected_since(pool, since)[:most], "a recent correction"),
        (proven[:most], "it has a good record"),
        (strongest, "there was room"),
    ]
    order: Ordered = {}
    for numbers, why in groups:
        for number in numbers:
            order.setdefault(number, why)
    # Rules with a bad record come last.
    failing = {row.number for row in recorded if scores[row.id] < 0} - {*repeated, *own}
    return {number: order[number] for number in sorted(order, key=lambda n: n in failing)}


def _records(events: Events, since: str) -> tuple[dict[str, int], list[str]]:
    """Each rule's score, and the ids that people have repeated since a day."""

    def compute() -> tuple[dict[str, int], list[str]]:
        # Not needed before every prompt, since the result is remembered.
        from gitlearn.stores.ledger import usage

        repeated = {e.subject or "" for e in events.of_type("corrected") if e.at >= since}
        return dict.fromkeys(repeated, 0) | usage.records(events), list(repeated)

    judged = events.count(("cited", "repeated", "corrected", "outcome"))
    if not judged:
        return {}, []
    scores, repeated = events.db.memo("records", f"{judged} {since}", compute)
    return scores, repeated


def matches(chosen: Selection, task: str) -> tuple[Ordered, Ordered]:
    """The rules that clearly bear on a task, and those that only might."""
    if not task:
        return {}, {}
    vectors = chosen.ws.vectors(chosen.request.semantic, wait=False)
    # Among those that were given too, or a poor match would pass for the best.
    hits = search.rank(chosen.ws.db, "learnings", task, chosen.candidates, vectors)
    chosen.relevant = any(hit.relevant for hit in hits)
    strongest = chosen.snapshot.by_strength(hit.number for hit in hits)
    position = {number: n for n, number in enumerate(strongest)}
    hits.sort(key=lambda hit: (-round(hit.score, 9), position[hit.number]))
    clear = {hit.number: f"relevant: {hit.why}" for hit in hits if hit.relevant}
    weak = {hit.number: f"may be relevant: {hit.why}" for hit in hits if not hit.relevant}
    return clear, weak


def closest(chosen: Selection, wanted: Ordered, text: str) -> Ordered:
    """The same rows, with those that share most with the text first."""
    if len(wanted) < 2:
        return wanted
    mask = mask_of(wanted)
    hits = search.rank(chosen.ws.db, "learnings", text, mask, limit=len(wanted), judge=False)
    order = [*(hit.number for hit in hits), *chosen.snapshot.by_strength(wanted)]
    return {number: wanted[number] for number in order}


def scoped(chosen: Selection, text: str) -> tuple[Ordered, Ordered]:
    """The rules for the paths in play: those that reading gives, and those that await an edit."""
    on_reading: Ordered = {}
    on_editing: Ordered = {}
    if chosen.paths:
        why = "its scope holds a file in play"
        wanted = dict.fromkeys(chosen.in_play(chosen.snapshot.scoped(chosen.pool)), why)
        order = closest(chosen, wanted, " ".join([text, *chosen.paths]))
        for row in chosen.snapshot.rule_rows(order):
            group = on_editing if row.has_adds else on_reading
            group[row.number] = why
    return on_reading, on_editing


def by_id(chosen: Selection, mask: bytearray, reasons: Mapping[str, str]) -> Ordered:
    """The rows of those ids, in the order given."""
    rows = chosen.snapshot.rule_rows(chosen.snapshot.with_ids(mask, reasons))
    position = {id: n for n, id in enumerate(reasons)}
    rows.sort(key=lambda row: position[row.id])
    return {row.number: reasons[row.id] for row in rows}
