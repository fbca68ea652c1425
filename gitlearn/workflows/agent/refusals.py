"""How often an agent is refused or asked for a rule, and the counts that `stats` shows of that."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from gitlearn.core import events
from gitlearn.core.triggers.trigger import Trigger
from gitlearn.stores.local import pauses
from gitlearn.workflows.agent.action import ToolCall
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.enforce import refuse
from gitlearn.workflows.enforce.refuse import Broken

if TYPE_CHECKING:
    from gitlearn.core.triggers.steps import Run
    from gitlearn.core.triggers.violations import Violation

_MAX_PLACES = 50
_MAX_EXEMPTIONS = 5


def not_paused(session: Session, rules: list[Trigger]) -> list[Trigger]:
    if not rules:
        return []
    paused = pauses.load(session.folder)
    return [rule for rule in rules if not pauses.covers(paused, rule.id)]


def refusing_call(session: Session, broken: list[Broken]) -> list[Broken]:
    """Of what a call breaks, that which refuses it: always if final, otherwise once a session."""
    if not broken:
        return []
    names = {_name(each) for each in broken if not each.is_final}
    # If the claim cannot be kept, the call passes: `once` must never turn into `block`.
    first = []
    if names:
        first = session.state.claim("refused", names) or []
    refusing = [each for each in broken if each.is_final or _name(each) in first]
    if not refusing:
        _count_overridden(session, refuse.rules_of(broken))
        return []
    if warned := [each.key for each in refusing if not each.is_final]:
        session.state.claim("warned", warned[:_MAX_PLACES])
    _note_stopped(session, refusing)
    return refusing


def _name(broken: Broken) -> str:
    return broken.rule.id if broken.is_sure else f"{broken.rule.id} unsure"


def first_hidden_run(
    session: Session, call: ToolCall, rules: list[Trigger]
) -> tuple[Trigger, Run] | None:
    """A note would arrive with the result, and the whole run would have to be made again."""
    if not rules or session.state.has_claim("refused", "hidden status"):
        return None
    # As in `handle`, the matcher is loaded only for a call that concerns some rule.
    from gitlearn.workflows.agent import checks

    hidden = checks.hidden_run(session, call, rules)
    return hidden if hidden and session.state.claim("refused", ["hidden status"]) else None


def asking_at_stop(session: Session, turn: int, broken: list[Broken]) -> list[Broken]:
    """An agent is asked about a rule once in a turn, and not about a call that it was let retry."""
    state = session.state
    _count_complied(session, turn, broken)
    broken = [each for each in broken if not state.has_claim("warned", each.key)]
    if not broken:
        return []
    first = state.claim("asked", {_asked_name(each.rule, turn) for each in broken}) or []
    asking = [each for each in broken if _asked_name(each.rule, turn) in first]
    if asking:
        _note_stopped(session, asking)
    else:
        _count_overridden(session, refuse.rules_of([b for b in broken if b.is_sure]))
    return asking


def _asked_name(rule: Trigger, turn: int) -> str:
    return f"{'personal' if rule.is_personal else 'team'} {turn} {rule.id}"


def _count_complied(session: Session, turn: int, broken: list[Broken]) -> None:
    prefix = f"team {turn} "
    names = [name for name in session.state.claimed("asked") if name.startswith(prefix)]
    fixed = {name.removeprefix(prefix) for name in names} - {each.rule.id for each in broken}
    _record(session, [events.complied(id, run=session.id, turn=turn) for id in fixed])


def new_exemptions(session: Session, exempted: list[Violation]) -> list[str]:
    """What to tell the person of the agent's own `gitlearn:allow`s. Each counts as an override."""
    new = []
    for violation in exempted[:_MAX_PLACES]:
        if session.state.tell_once(f"allow {refuse.key_of(violation)}"):
            new.append(violation)
    _count_overridden(session, [violation.rule for violation in new])
    return [refuse.exemption_notice(violation) for violation in new[:_MAX_EXEMPTIONS]]


def _note_stopped(session: Session, broken: list[Broken]) -> None:
    """Keep what each rule stopped in this clone, and count it for the team."""
    # Most tool calls stop nothing, and do without the patterns of secrets that this loads.
    from gitlearn.stores.local import stopped_calls

    at_stop = session.event.kind == "stop"
    counted = []
    for rule in refuse.rules_of(broken):
        first = next(each for each in broken if each.rule.id == rule.id)
        call = refuse.stopped_call(first, session.event.command)
        was_stopped_before = stopped_calls.add(session.folder, rule.id, session.id, call)
        # A call that waits for a step is meant to be made again.
        is_retry = was_stopped_before and not (at_stop or rule.needs)
        if not rule.is_personal:
            counted.append(
                events.stopped(rule.id, run=session.id, is_retry=is_retry, at_stop=at_stop)
            )
    _record(session, counted)


def _count_overridden(session: Session, rules: list[Trigger]) -> None:
    teams = [rule for rule in rules if not rule.is_personal]
    _record(session, [events.overridden(rule.id, run=session.id) for rule in teams])


def _record(session: Session, counted: list[events.Event]) -> None:
    """The ledger is the team's, so nothing about a person's own rules may be given here."""
    if counted:
        # Most tool calls count nothing, and do without the ledger's modules.
        from gitlearn.stores.ledger import spool

        with suppress(OSError):
            spool.write(session.folder, counted)
