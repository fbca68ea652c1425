"""Refusing a tool call that an enforced rule forbids."""

from __future__ import annotations

from gitlearn.core import events
from gitlearn.core.moments import REFUSAL_MARK
from gitlearn.core.triggers import commands, shell
from gitlearn.core.triggers.trigger import Action, Trigger, likely
from gitlearn.workflows.agent.session import Session

MAX_RULES_NAMED = 5


def refusal(session: Session, triggers: list[Trigger], action: Action, words: set[str]) -> str:
    """Why the call must not run, or nothing."""
    broken = [(t, what) for t in triggers if (what := _broken(session, t, action, words))]
    if not broken:
        return ""
    # If the claim cannot be kept, `once` passes: it must never turn into `block`.
    first = session.log.claim("refused", [trigger.id for trigger, _ in broken]) or []
    refusing = [(t, what) for t, what in broken if t.enforce == "block" or t.id in first]
    if not refusing:
        session.count([events.overridden(trigger.id, run=session.id) for trigger, _ in broken])
        return ""
    session.count([events.stopped(trigger.id, run=session.id) for trigger, _ in refusing])
    if any(trigger.enforce == "block" for trigger, _ in refusing):
        ending = "Do it the way the rule says. If the rule is wrong here, tell the user."
    else:
        ending = "Follow the rule. If it does not apply here, a retry of the same call will pass."
    is_own = all(trigger.is_personal for trigger, _ in refusing)
    whose = "the user set" if is_own else "this team accepted"
    return message(f"This call was not run, because of a rule that {whose}.", refusing, ending)


def message(opening: str, broken: list[tuple[Trigger, str]], ending: str) -> str:
    rules = [f"{trigger.text}\n  ({what})" for trigger, what in broken[:MAX_RULES_NAMED]]
    return "\n".join([f"{REFUSAL_MARK} {opening}", *rules, ending])


def _broken(session: Session, trigger: Trigger, action: Action, words: set[str]) -> str | None:
    """How the action breaks the rule."""
    script = action.command or ""
    for command in likely(trigger.commands, words) if script else []:
        runs = commands.matching([command], trigger.unless, script)
        if any(not commands.follows(run, trigger.needs, script) for run in runs):
            return _unless_excused(session, trigger, f"This runs `{command}`.", is_command=True)
    for edit in action.edits:
        if not trigger.covers(edit.path):
            continue
        if trigger.protects_paths:
            return f"This changes {edit.path}, which agents may not edit."
        if trigger.adds and (lines := edit.violations(trigger.id, trigger.adds, trigger.unless)):
            shown = edit.lines[lines[0] - 1].strip()[:100]
            return _unless_excused(session, trigger, f"This adds to {edit.path}: {shown}")
    return None


def _unless_excused(
    session: Session, trigger: Trigger, what: str, *, is_command: bool = False
) -> str | None:
    needs_work = is_command and bool(trigger.scope)
    if not (needs_work or trigger.needs):
        return what
    from gitlearn.workflows.agent import turn_work

    edited = turn_work.last_edit(session, trigger)
    is_elsewhere = needs_work and not (edited or _runs_in_scope(session, trigger))
    if is_elsewhere or turn_work.has_run(session, trigger, after=edited):
        return None
    return f"{what} {turn_work.what_it_needs(trigger)}".rstrip()


def _runs_in_scope(session: Session, trigger: Trigger) -> bool:
    """Whether the command starts in, or changes to, a folder that the rule covers."""
    moment = session.moment
    runs = shell.parse(moment.command or "")
    targets = [run.forms[0][-1] for run in runs if run.forms[0][0] in ("cd", "pushd")]
    folders = (session.place.relative(moment.directory, target) for target in targets or ["."])
    return any(trigger.covers(f"{folder}/-") for folder in folders if folder)


def note_needed_commands(
    session: Session, triggers: list[Trigger], action: Action, words: set[str]
) -> None:
    needs = likely(sorted({need for trigger in triggers for need in trigger.needs}), words)
    if ran := [need for need in needs if commands.matching([need], [], action.command or "")]:
        session.log.add("ran", commands=ran)
