"""What an agent has changed in its turn, by whatever means, and whether that breaks a rule."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from gitlearn.core import events
from gitlearn.core.triggers import commands
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.shell import ROOT, SimpleCommand
from gitlearn.core.triggers.trigger import Action, Trigger, likely
from gitlearn.stores.local.session_log import Entry
from gitlearn.stores.local.trigger_cache import stamps
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.enforce.refuse import Broken

if TYPE_CHECKING:
    from gitlearn.adapters.git.diff import Changed
    from gitlearn.adapters.git.runner import Git


_SUMMED_FILES = 100
# With these, a program works in another folder than the shell's.
_FOLDER_OPTION = r" (?:-C|--prefix|--dir|--directory|--cwd|--project)[ =](\S+)"


def _about_files(enforced: list[Trigger]) -> list[Trigger]:
    return [t for t in enforced if t.adds or t.scope or t.needs]


def _git(session: Session) -> Git:
    from gitlearn.adapters.git.runner import Git

    return Git(session.repo.root)


def begin(session: Session, enforced: list[Trigger]) -> None:
    """Note the person's uncommitted work, so that the agent is not blamed for it."""
    # A compaction does not end a turn. A prompt may follow one that was cut short with no stop.
    is_midway = session.event.kind == "start" and session.state.is_in_turn
    if session.event.subagent or is_midway or not (triggers := _about_files(enforced)):
        return
    from gitlearn.adapters.git import diff, refs

    git = _git(session)
    head = refs.resolve(git, "HEAD")
    files = diff.since(git, head)
    known = [key for _, _, _, key in _violations(git, triggers, files)]
    sums = {file.path: diff.checksum(git, file.path) for file in files[:_SUMMED_FILES]}
    session.state.add("baseline", head=head, files=_stamps(git, files), sums=sums, known=known)


def _stamps(git: Git, files: list[Changed]) -> dict[str, list[int] | None]:
    found = stamps(os.path.join(git.root, file.path) for file in files)
    return {file.path: found[os.path.join(git.root, file.path)] for file in files}


def _violations(
    git: Git, triggers: list[Trigger], files: list[Changed]
) -> list[tuple[Trigger, str, int, str]]:
    """Each one's rule, file and line number, and a key that outlasts a change of line."""
    from gitlearn.adapters.git import diff

    rules = [trigger for trigger in triggers if trigger.adds]
    covered = [file for file in files if any(rule.covers(file.path) for rule in rules)]
    found = []
    for path, before, after in diff.texts(git, covered):
        change = Addition(path, before, after)
        for rule in (rule for rule in rules if rule.covers(path)):
            for number in change.violations(rule.id, rule.adds, rule.unless):
                key = events.digest(rule.id, change.lines[number - 1].strip())
                found.append((rule, path, number, key))
    return found


def _changed(git: Git, baseline: Entry) -> list[Changed]:
    from gitlearn.adapters.git import diff

    base = diff.before_own_commits(git, baseline["head"], baseline["time"])
    files = diff.since(git, base)
    if base != baseline["head"]:
        # An amend or a soft reset uncovers the person's commit, and changes none of its files.
        differing = {file.path for file in diff.since(git, baseline["head"])}
        files = [file for file in files if file.path in differing]
    now = _stamps(git, files)
    touched = [file for file in files if baseline["files"].get(file.path, "") != now[file.path]]
    # A stash touches the person's files, and leaves them as they were.
    sums = {path: known for path, known in baseline.get("sums", {}).items() if known is not None}
    return [f for f in touched if f.path not in sums or sums[f.path] != diff.checksum(git, f.path)]


def _uncovered(git: Git, files: list[Changed], baseline: Entry) -> list[Changed]:
    """What the person had committed to these files, where that commit has since been undone."""
    from gitlearn.adapters.git import objects

    at_start = objects.list_tree(git, baseline["head"], [file.path for file in files])
    blobs = ((file, at_start[file.path].id) for file in files if file.path in at_start)
    return [file._replace(new=blob) for file, blob in blobs if blob != file.old]


def _times(git: Git, files: list[Changed], baseline: Entry) -> dict[str, float]:
    """When each was last changed. Of a deleted file, only that it was in this turn."""
    times = {file.path: baseline["time"] for file in files}
    for path in times:
        with suppress(OSError):
            times[path] = max(times[path], os.path.getmtime(os.path.join(git.root, path)))
    return times


def last_edit(session: Session, trigger: Trigger) -> float:
    """When the session last changed a file in a rule's scope. Zero if it never has."""
    times = list(session.state.edited.items())
    if baseline := session.state.baseline:
        git = _git(session)
        times += _times(git, _changed(git, baseline), baseline).items()
    return max((time for path, time in times if trigger.covers(path)), default=0)


def has_run(session: Session, trigger: Trigger, after: float) -> bool:
    return any(session.state.ran.get(need, -1) >= after for need in trigger.needs)


def what_it_needs(trigger: Trigger) -> str:
    needed = " or ".join(f"`{need}`" for need in trigger.needs)
    return needed and f"Run {needed} first, after your last edit."


def check(session: Session, enforced: list[Trigger]) -> tuple[list[Broken], list[Broken]]:
    """The rules that the turn breaks, and those of them that the agent has yet to be asked of."""
    state = session.state
    baseline = state.baseline
    if baseline is None or not (triggers := _about_files(enforced)):
        return [], []
    git = _git(session)
    files = _changed(git, baseline)
    broken = _broken(session, git, triggers, files, baseline)
    turn = f"@{baseline['time']}"
    names = [t.id + turn for t, _ in broken if not state.has_claim("asked", t.id + turn)]
    first = (state.claim("asked", names) or []) if names and not session.event.again else []
    asking = [(trigger, what) for trigger, what in broken if trigger.id + turn in first]
    if not asking:
        state.add("stop", edited=_times(git, files, baseline))
    return broken, asking


def _broken(
    session: Session, git: Git, triggers: list[Trigger], files: list[Changed], baseline: Entry
) -> list[tuple[Trigger, str]]:
    places: dict[str, list[str]] = {}
    committed = _violations(git, triggers, _uncovered(git, files, baseline))
    known: Counter[str] = Counter([*baseline["known"], *(key for *_, key in committed)])
    for rule, path, number, key in _violations(git, triggers, files):
        known[key] -= 1
        if known[key] < 0:
            places.setdefault(rule.id, []).append(f"{path}:{number}")
    broken = []
    for trigger in triggers:
        inside = [p for file in files for p in {file.path, file.old_path} if trigger.covers(p)]
        if trigger.id in places:
            what = f"Added at {', '.join(places[trigger.id][:10])}."
        elif inside and not (trigger.commands or trigger.adds):
            what = f"You changed {', '.join(inside[:10])}."
            what += "" if trigger.needs else " If a tool that the rule allows did that, leave it."
        else:
            continue
        if not (trigger.needs and has_run(session, trigger, last_edit(session, trigger))):
            broken.append((trigger, f"{what} {what_it_needs(trigger)}".rstrip()))
    return broken


def broken_by_call(
    session: Session, triggers: list[Trigger], action: Action, words: set[str]
) -> list[Broken]:
    enforced = [trigger for trigger in triggers if trigger.enforce]
    return [(t, what) for t in enforced if (what := _how_broken(session, t, action, words))]


def _how_broken(session: Session, trigger: Trigger, action: Action, words: set[str]) -> str | None:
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
    edited = last_edit(session, trigger)
    is_elsewhere = needs_work and not (
        edited or any(_is_in_scope(session, trigger, run) for run in runs)
    )
    if is_elsewhere or has_run(session, trigger, after=edited):
        return None
    return f"{what} {what_it_needs(trigger)}".rstrip()


def _is_in_scope(session: Session, trigger: Trigger, run: SimpleCommand) -> bool:
    """Whether a command works in a folder that the rule covers."""
    event = session.event
    reached = os.path.expanduser(run.folder).replace(ROOT, session.repo.root)
    start = os.path.join(event.directory, event.folder, reached)
    named = (os.path.join(start, name) for name in re.findall(_FOLDER_OPTION, run.line))
    folder = session.repo.relative(next(filter(os.path.isdir, named), start), ".")
    return bool(folder) and trigger.covers(f"{folder}/-")


def note_needed_commands(
    session: Session, triggers: list[Trigger], action: Action, words: set[str]
) -> None:
    needs = likely(sorted({need for trigger in triggers for need in trigger.needs}), words)
    if ran := [need for need in needs if commands.matching([need], [], action.command or "")]:
        session.state.add("ran", commands=ran)


def note_edits(session: Session) -> None:
    """Work in another worktree says nothing of what this one needs."""
    event, place = session.event, session.repo
    found = filter(None, (place.locate(event.directory, edit.path) for edit in event.edits))
    if paths := [path for root, path in found if root == place.root]:
        session.state.add("edited", paths=list(dict.fromkeys(paths)))
