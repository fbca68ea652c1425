"""What each kind of delivery holds."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from gitlearn.core import prompt
from gitlearn.core.events import applied
from gitlearn.core.tokens import estimate
from gitlearn.stores.ledger import ledger
from gitlearn.stores.ledger.reader import Events
from gitlearn.workflows.context import order
from gitlearn.workflows.context.selection import Reason, Selection

if TYPE_CHECKING:
    from gitlearn.stores.ledger.decisions import Decision

_FITS = "the store fits the budget"


def _take_everything(chosen: Selection, spare: int = 0) -> bool:
    """No rule is withheld to save nothing. `spare` is budget that a host's limit holds back."""
    numbers = chosen.everything(chosen.room + spare)
    if numbers is not None:
        chosen.take(dict.fromkeys(numbers, _FITS))
    return numbers is not None


def at_start(chosen: Selection, events: Events, spare: int, earlier: list[str] | None) -> None:
    """The core and the standing rules. Half of the room is kept for the first prompt.

    `earlier` is given where no prompt will follow: the ids that the work in hand had called for.
    """
    chosen.take_core()
    if _take_everything(chosen, spare):
        return
    half = max((chosen.room + spare) // 2 - spare, 0)
    if earlier is None:
        chosen.take(order.standing(chosen, events), keep=half)
        return
    places = {id: place for place, id in enumerate(earlier)}
    rows = chosen.snapshot.rule_rows(chosen.snapshot.with_ids(chosen.pool, earlier))
    rows.sort(key=lambda rule_row: places[rule_row.id])
    in_hand = {rule_row.number: "the work in hand called for it" for rule_row in rows}
    chosen.take(in_hand, keep=half // 2)
    chosen.take(order.standing(chosen, events) | in_hand)


def for_task(
    chosen: Selection,
    events: Events,
    task: str | None,
    run: str | None,
    semantic: bool | None,
    *,
    hooked: bool,
    fill: bool = True,
) -> list[Decision]:
    """Rules for the files in play, then the best matches; with `fill`, whatever else has room.

    Unless the agent is `hooked`, no trigger will ever fire, so rules that wait for one fill too.
    """
    chosen.take_core()
    clear, weak = order.matches(chosen, task, semantic) if task else ({}, {})
    if fill and _take_everything(chosen):
        return _decisions(chosen, events, task, run, semantic)
    on_reading, on_editing = order.scoped(chosen, task or "")
    # A broad scope must not crowd out the rules that the task's own words call for.
    chosen.take(on_reading, keep=chosen.room // 3 if clear else 0)
    chosen.take(clear)
    chosen.take(on_reading)
    decisions = _decisions(chosen, events, task, run, semantic)
    if fill:
        _fill(chosen, events, {} if hooked else on_editing, weak, hooked)
    chosen.missed([*clear, *on_reading])
    return decisions


def _fill(
    chosen: Selection, events: Events, scoped: order.Ordered, weak: order.Ordered, hooked: bool
) -> None:
    cap = chosen.config.max_applied
    waiting = {s.number for s in chosen.snapshot.rule_rows(weak) if hooked and s.waits}
    likely = scoped | {number: why for number, why in weak.items() if number not in waiting}

    def take(candidates: order.Ordered, keep: int = 0) -> None:
        # What only fills shares the cap with the start, as it shares the budget.
        most = None if cap is None else max(cap - len(chosen.patterns) - len(chosen.given), 0)
        chosen.take(candidates, keep=keep, most=most)

    standing = order.standing(chosen, events)
    if not chosen.given:
        # There was no start, so these have not had their half.
        take(standing, keep=chosen.room // 2)
    take(likely)
    take(standing)
    take(weak)
    if not hooked:
        take(order.standing(chosen, events, triggered_too=True))


def _decisions(
    chosen: Selection, events: Events, task: str | None, run: str | None, semantic: bool | None
) -> list[Decision]:
    if chosen.config.decisions == "none" or not events.has_decisions():
        return []
    from gitlearn.workflows.context.recall import recall

    return recall(chosen.ws, events, chosen, task, run, semantic)


def for_action(chosen: Selection, reasons: dict[str, str], text: str) -> None:
    """The rules that a tool call triggered, the closest to it first."""
    rows = chosen.snapshot.rule_rows(chosen.snapshot.with_ids(chosen.pool, reasons))
    chosen.narrow_to([rule_row.number for rule_row in rows])
    chosen.take(order.closest(chosen, {s.number: reasons[s.id] for s in rows}, text))


def record(
    chosen: Selection, ids: Iterable[str], text: str, run: str | None, *, task: bool
) -> None:
    teams = [id for id in ids if chosen.origins.get(id) != prompt.PERSONAL]
    event = applied(teams, tokens=estimate(text), task=task, relevant=chosen.relevant, run=run)
    # A sandbox with a read-only .git must still get its rules; only a count is lost.
    with suppress(OSError):
        ledger.record(chosen.ws, [event])


def explanation(chosen: Selection) -> list[Reason]:
    """Why each rule was given or left out."""
    given = chosen.core + chosen.patterns
    reasons = [Reason(rule.id, True, chosen.why[rule.id], rule.title) for rule in given]
    titles = {rule.id: rule.title for rule in chosen.snapshot.learnings}
    for omission in chosen.omitted(listed=len(chosen.pool)):
        shown = omission.reason != "secret"
        reasons += [Reason(id, False, omission.reason, titles[id] * shown) for id in omission.ids]
    return reasons
