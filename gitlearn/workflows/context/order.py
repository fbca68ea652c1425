"""Which rules come first. Each function gives rows in order, with the reason for each."""

from __future__ import annotations

from datetime import timedelta

from gitlearn.core.text import now
from gitlearn.stores.index import search
from gitlearn.stores.index.snapshot import mask_of
from gitlearn.stores.ledger.reader import Events
from gitlearn.workflows.context.selection import LEAST_TOKENS, Selection

RECENT_DAYS = 30
Ordered = dict[int, str]


def standing(chosen: Selection, events: Events, *, triggered_too: bool = False) -> Ordered:
    """The rules with no trigger: recent corrections, then by record, then the strongest."""
    snapshot, pool = chosen.snapshot, chosen.pool
    limit = max(chosen.room, 0) // LEAST_TOKENS
    since = (now() - timedelta(days=RECENT_DAYS)).date().isoformat()
    scores, repeated = _records(events, since)
    recorded = snapshot.rule_rows(snapshot.with_ids(pool, scores)) if scores else []
    recorded.sort(key=lambda rule_row: -scores[rule_row.id])
    rest = snapshot.strongest(pool, limit) if triggered_too else snapshot.standing(pool, limit)
    own = chosen.own_rows(snapshot.strongest(pool)) if chosen.agent else []
    groups = [
        (chosen.core_over_ceiling, "core, but over the core's ceiling"),
        (own, "the agent's own"),
        ([s.number for s in recorded if s.id in repeated], "a person had to repeat it lately"),
        (snapshot.corrected_since(pool, since)[:limit], "a recent correction"),
        ([s.number for s in recorded if scores[s.id] > 0][:limit], "it has a good record"),
        (rest, "there was room"),
    ]
    order: Ordered = {}
    for numbers, why in groups:
        for rule_row in snapshot.rule_rows(numbers):
            if triggered_too or not rule_row.waits:
                order.setdefault(rule_row.number, why)
    failing = {s.number for s in recorded if scores[s.id] < 0 and s.id not in repeated} - set(own)
    return {number: order[number] for number in sorted(order, key=failing.__contains__)}


def _records(events: Events, since: str) -> tuple[dict[str, int], list[str]]:
    """Each rule's score, and the ids that people have repeated since a day."""

    def compute() -> tuple[dict[str, int], list[str]]:
        from gitlearn.stores.ledger import usage

        repeated = {e.subject or "" for e in events.of_type("corrected") if e.at >= since}
        return dict.fromkeys(repeated, 0) | usage.records(events), list(repeated)

    judged = events.count(("cited", "repeated", "corrected", "outcome"))
    scores, repeated = (
        events.db.memo("records", f"{judged} {since}", compute) if judged else ({}, [])
    )
    return scores, repeated


def matches(chosen: Selection, task: str, semantic: bool | None) -> tuple[Ordered, Ordered]:
    """The rules that clearly bear on a task, and those that only might."""
    vectors = chosen.ws.vectors(semantic, wait=False)
    # Among those that were given too, or a poor match would pass for the best.
    hits = search.rank(chosen.ws.db, "learnings", task, chosen.seen, vectors)
    chosen.relevant = any(hit.relevant for hit in hits)
    strongest = chosen.snapshot.strongest(mask_of(hit.number for hit in hits))
    hits.sort(key=lambda hit: (-round(hit.score, 9), strongest.index(hit.number)))
    clear = {hit.number: f"relevant: {hit.why}" for hit in hits if hit.relevant}
    return clear, {hit.number: f"may be relevant: {hit.why}" for hit in hits if not hit.relevant}


def closest(chosen: Selection, wanted: Ordered, text: str) -> Ordered:
    """The same rows, with those that share most with the text first."""
    mask = mask_of(wanted)
    hits = search.rank(chosen.ws.db, "learnings", text, mask, limit=len(wanted), judge=False)
    order = [*(hit.number for hit in hits), *chosen.snapshot.strongest(mask)]
    return {number: wanted[number] for number in order}


def scoped(chosen: Selection, text: str) -> tuple[Ordered, Ordered]:
    """The rules for the paths in play: those that reading gives, and those that await an edit."""
    if not chosen.paths:
        return {}, {}
    numbers = chosen.in_play(chosen.snapshot.scoped(chosen.pool))
    wanted = dict.fromkeys(numbers, "its scope holds a file in play")
    order = closest(chosen, wanted, " ".join([text, *chosen.paths]))
    narrowed = {
        rule_row.number for rule_row in chosen.snapshot.rule_rows(order) if rule_row.narrowed
    }
    on_reading = {number: why for number, why in order.items() if number not in narrowed}
    return on_reading, {number: why for number, why in order.items() if number in narrowed}
