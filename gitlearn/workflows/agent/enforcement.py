"""Refusing a tool call that an enforced rule forbids."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from gitlearn.core import events
from gitlearn.core.hook_event import REFUSAL_MARK
from gitlearn.core.triggers import commands
from gitlearn.core.triggers.shell import ROOT, SimpleCommand
from gitlearn.core.triggers.trigger import Action, Trigger, likely
from gitlearn.workflows.agent.session import Session

MAX_RULES_NAMED = 5
# With these, a program works in another folder than the shell's.
_FOLDER_OPTION = r" (?:-C|--prefix|--dir|--directory|--cwd|--project)[ =](\S+)"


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
        if runs := [run for run in runs if not commands.follows(run, trigger.needs, script)]:
            return _unless_excused(session, trigger, f"This runs `{command}`.", runs)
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
    session: Session, trigger: Trigger, what: str, runs: Sequence[SimpleCommand] = ()
) -> str | None:
    needs_work = bool(runs and trigger.scope)
    if not (needs_work or trigger.needs):
        return what
    from gitlearn.workflows.agent import changes

    edited = changes.last_edit(session, trigger)
    is_elsewhere = needs_work and not (
        edited or any(_is_in_scope(session, trigger, run) for run in runs)
    )
    if is_elsewhere or changes.has_run(session, trigger, after=edited):
        return None
    return f"{what} {changes.what_it_needs(trigger)}".rstrip()


def _is_in_scope(session: Session, trigger: Trigger, run: SimpleCommand) -> bool:
    """Whether a command works in a folder that the rule covers."""
    moment = session.moment
    reached = os.path.expanduser(run.folder).replace(ROOT, session.place.root)
    start = os.path.join(moment.directory, moment.folder, reached)
    named = (os.path.join(start, name) for name in re.findall(_FOLDER_OPTION, run.line))
    folder = session.place.relative(next(filter(os.path.isdir, named), start), ".")
    return bool(folder) and trigger.covers(f"{folder}/-")


def note_needed_commands(
    session: Session, triggers: list[Trigger], action: Action, words: set[str]
) -> None:
    needs = likely(sorted({need for trigger in triggers for need in trigger.needs}), words)
    if ran := [need for need in needs if commands.matching([need], [], action.command or "")]:
        session.log.add("ran", commands=ran)
