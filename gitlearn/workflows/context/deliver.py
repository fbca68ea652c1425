"""Choosing what an agent is given at each step of a session. The hook and `context` both call it.

A session has three budgets, each of the config's size: the opening (its start and first task
together), each later prompt, and the tool calls between two prompts.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from gitlearn.core.events import applied
from gitlearn.core.tokens import estimate
from gitlearn.stores.learnings import in_force
from gitlearn.stores.ledger import ledger
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local.session import SessionState
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.context import order, tasks
from gitlearn.workflows.context.request import Request
from gitlearn.workflows.context.selection import GivenRule, Selection

if TYPE_CHECKING:
    from gitlearn.stores.ledger.decisions import Decision

MAX_REMINDERS = 2


class Delivery(NamedTuple):
    text: str
    rules: list[GivenRule]
    decisions: list[Decision]
    # Whether it answers a task, as "ok, continue" is not.
    is_for_task: bool
    # How many changes await review.
    pending: int
    # Knows what was left out, and why.
    selection: Selection


def deliver(
    ws: Workspace, request: Request, state: SessionState, events: Events, rules: in_force.InForce
) -> Delivery:
    """Choose the rules for one step, and note in the session's state that it has them."""
    if request.step == "prompt" or request.only_in_scope:
        named = tasks.named_paths(ws.paths, request.directory, request.task)
        request = request._replace(paths=[*request.paths, *named])
    chosen = Selection(ws, rules, request, state.context.given)
    if loaded := [id for id in request.loaded if id not in state.context.given]:
        state.seen(loaded, at=request.at)

    step = _Step(chosen, events, request, state)
    steps = {
        "start": step.start,
        "resume": step.resume,
        "prompt": step.prompt,
        "action": step.action,
        "spare": step.spare,
    }
    steps[request.step]()

    given = step.claim()
    text = chosen.text(given)
    if request.counts and (text or step.is_for_task):
        count_as_applied(ws, request.run, given, text, step.is_for_task, chosen.relevant)
    return Delivery(text, given, step.decisions, step.is_for_task, rules.pending, chosen)


def count_as_applied(
    ws: Workspace,
    run: str | None,
    given: Iterable[GivenRule],
    text: str,
    is_for_task: bool,
    relevant: bool,
) -> None:
    # The ledger is the team's, so it holds nothing of a person's own rules.
    ids = [rule.id for rule in given if not (rule.is_personal or rule.is_reminder)]
    event = applied(ids, tokens=estimate(text), task=is_for_task, relevant=relevant, run=run)
    # A sandbox with a read-only .git must still get its rules; only a count is lost.
    with suppress(OSError):
        ledger.record(ws, [event])


class _Step:
    def __init__(
        self, chosen: Selection, events: Events, request: Request, state: SessionState
    ) -> None:
        self.chosen, self.events, self.request, self.state = chosen, events, request, state
        self.decisions: list[Decision] = []
        self.is_for_task = False
        self._account = "opening"

    def start(self) -> None:
        """The core, then rules with no trigger. Half of the room is kept for the first prompt."""
        chosen = self.chosen
        self._pay_from("opening")
        chosen.unchosen_reason = "later"
        chosen.take_core()
        if chosen.take_everything():
            return
        half = max((chosen.room + chosen.held_back) // 2 - chosen.held_back, 0)
        in_hand = self._work_in_hand()
        if in_hand is None:
            chosen.halve_caps()
            chosen.take(order.untriggered(chosen, self.events), keep=half)
        else:
            chosen.take(in_hand, keep=half // 2)
            chosen.take(order.untriggered(chosen, self.events) | in_hand)

    def resume(self) -> None:
        if not self.chosen.had_delivery or not self.state.context.deliveries:
            self.start()
            return
        # It has its opening, but the team may have added to the core since.
        self._pay_from("opening")
        self.chosen.unchosen_reason = "later"
        self.chosen.take_core()

    def prompt(self) -> None:
        """Rules for the files in play, then the best matches. The first task fills the rest."""
        chosen, request, context = self.chosen, self.request, self.state.context
        self.state.add("prompt")
        self.is_for_task = bool(chosen.paths) or tasks.is_task(chosen.ws.db, request.task)
        has_opening = "opening" in context.spent
        if not self.is_for_task and not has_opening:
            self.start()
            return
        # After a compaction in mid-turn the opening is spent, and a prompt has a budget of its own.
        is_first = self.is_for_task and not context.had_task
        fills = is_first or not has_opening
        self._pay_from("opening" if fills else "prompt")
        if not is_first:
            chosen.unchosen_reason = "not-relevant"
        elif not request.only_in_scope:
            chosen.paths += tasks.working_folder(chosen.ws.paths, request.directory)

        chosen.take_core()
        clear, weak = order.matches(chosen, request.task if self.is_for_task else "")
        if fills and chosen.take_everything():
            self._recall_decisions()
            return
        on_reading, _ = order.scoped(chosen, request.task)
        # A broad scope must not crowd out the rules that the task's own words call for.
        chosen.take(on_reading, keep=chosen.room // 3 if clear else 0)
        chosen.take(clear)
        chosen.take(on_reading)
        self._recall_decisions()
        if fills:
            self._fill(weak)
        chosen.had_no_room([*clear, *on_reading])

    def action(self) -> None:
        """The rules that a tool call triggered, the closest to it first."""
        chosen, request = self.chosen, self.request
        self._pay_from("tools")
        new = order.by_id(chosen, chosen.pool, request.triggered)
        chosen.narrow_to(list(new))
        chosen.take(order.closest(chosen, new, request.task))
        earlier = order.by_id(chosen, chosen.candidates, request.reminders)
        closest = order.closest(chosen, earlier, request.task)
        chosen.remind(closest, request.reminder_tokens, MAX_REMINDERS)

    def spare(self) -> None:
        chosen, request = self.chosen, self.request
        self._pay_from("opening")
        chosen.take(order.untriggered(chosen, self.events))
        if chosen.is_full or not chosen.snapshot.any_trigger_within(chosen.pool, chosen.room):
            return
        _, on_editing = order.scoped(chosen, request.task)
        clear, weak = order.matches(chosen, request.task)
        wanted = on_editing | clear | weak | order.every_rule(chosen, self.events)
        rows = chosen.snapshot.rule_rows(wanted)
        chosen.take({row.number: wanted[row.number] for row in rows if row.has_trigger})

    def claim(self) -> list[GivenRule]:
        """Log the delivery, and return its rules, less those that a parallel call just gave."""
        chosen, request = self.chosen, self.request
        new = [rule for rule in chosen.rules if not rule.is_reminder]
        ids = [rule.id for rule in new]
        reminders = [rule for rule in chosen.rules if rule.is_reminder]
        tokens = estimate(chosen.text(new)) if reminders else chosen.page.tokens
        won = []
        if request.step != "action" or request.triggered:
            won += self.state.give(
                [*ids, *(decision.id for decision in self.decisions)],
                at=request.at,
                account=self._account,
                tokens=tokens,
                task=self.is_for_task,
                why=[rule.why for rule in new],
                omitted=chosen.omitted(),
                # These are not tried again at every call.
                dropped=[id for id in request.triggered if id not in ids],
            )
        if reminders:
            again = [rule.id for rule in reminders]
            won += self.state.give(
                again,
                again=again,
                at=request.at,
                account="reminders",
                tokens=estimate(chosen.text(chosen.rules)) - tokens,
                why=[rule.why for rule in reminders],
                omitted=[],
            )
        return [rule for rule in chosen.rules if rule.id in won]

    def _pay_from(self, account: str) -> None:
        self._account = account
        spent = 0 if account == "prompt" else self.state.context.spent.get(account, 0)
        # Only a session's first opening: a later one restores what was given at many steps.
        is_first = self.request.step == "spare" or not self.state.context.had_task
        self.chosen.open_budget(spent, shares_caps=account == "opening" and is_first)

    def _work_in_hand(self) -> order.Ordered | None:
        """What prompts and tool calls have brought, the latest first. None if a prompt follows."""
        state = self.state
        ids = [*self.request.triggered, *reversed(state.in_hand)]
        if not (ids or state.context.had_task or state.subagent):
            return None
        reasons = dict.fromkeys(ids, "the work in hand called for it")
        return order.by_id(self.chosen, self.chosen.pool, reasons)

    def _fill(self, weak: order.Ordered) -> None:
        """Weak matches with no trigger, then any rule with none, then the other weak matches."""
        chosen = self.chosen
        untriggered = order.untriggered(chosen, self.events)
        if not chosen.had_delivery:
            # There was no start, so these have not had their half.
            chosen.take(untriggered, keep=chosen.room // 2)
        rows = chosen.snapshot.rule_rows(weak)
        chosen.take({row.number: weak[row.number] for row in rows if not row.has_trigger})
        chosen.take(untriggered)
        chosen.take(weak)

    def _recall_decisions(self) -> None:
        if self.chosen.config.decisions == "none" or not self.events.has_decisions():
            return
        # Most repositories log no decisions, and need not load this before every prompt.
        from gitlearn.workflows.context.recall import recall

        request = self.request
        # A word that no rule holds is no task for the rules, but a decision may hold it.
        task = request.task or None
        self.decisions = recall(self.events, self.chosen, task, request.run, request.semantic)
