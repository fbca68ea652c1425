"""What an agent has changed in its turn, by whatever means, and whether that breaks a rule."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from gitlearn.core import events
from gitlearn.core.errors import GitlearnError
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.trigger import Trigger
from gitlearn.stores.local.session import Entry
from gitlearn.stores.local.trigger_cache import stamps
from gitlearn.workflows.agent.enforcement import message
from gitlearn.workflows.agent.session import Session

if TYPE_CHECKING:
    from gitlearn.adapters.git.diff import Changed
    from gitlearn.adapters.git.runner import Git


_SUMMED_FILES = 100


def _watching_files(session: Session) -> list[Trigger]:
    return [t for t in session.trigger_cache.enforced() if t.adds or t.scope or t.needs]


def _git(session: Session) -> Git:
    from gitlearn.adapters.git.runner import Git

    return Git(session.place.root)


def begin(session: Session) -> Callable[[], None]:
    """Start noting the person's uncommitted work, so that the agent is not blamed for it.

    In a large tree that takes as long as choosing the rules, so it runs beside that. The function
    that is returned finishes it.
    """
    # A compaction does not end a turn. A prompt may follow one that was cut short with no stop.
    is_midway = session.moment.kind == "start" and session.log.own("baseline", ("stop", "end"))
    if session.moment.subagent or is_midway or not (triggers := _watching_files(session)):
        return lambda: None
    from threading import Thread

    from gitlearn.adapters.git import diff, refs

    found: list[tuple[Git, str | None, list[Changed]]] = []

    def look() -> None:
        with suppress(OSError, GitlearnError):
            git = _git(session)
            head = refs.resolve(git, "HEAD")
            found.append((git, head, diff.since(git, head)))

    def finish() -> None:
        looking.join()
        for git, head, files in found:
            known = [key for _, _, _, key in _violations(git, triggers, files)]
            sums = {file.path: diff.checksum(git, file.path) for file in files[:_SUMMED_FILES]}
            session.log.add(
                "baseline", head=head, files=_stamps(git, files), sums=sums, known=known
            )

    looking = Thread(target=look)
    looking.start()
    return finish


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


def _baseline(session: Session) -> Entry | None:
    return next(reversed(session.log.all("baseline")), None)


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
    times = [
        (path, entry["time"]) for entry in session.log.all("edited") for path in entry["paths"]
    ]
    times += [pair for entry in session.log.all("stop") for pair in entry["edited"].items()]
    if baseline := _baseline(session):
        git = _git(session)
        times += _times(git, _changed(git, baseline), baseline).items()
    return max((time for path, time in times if trigger.covers(path)), default=0)


def has_run(session: Session, trigger: Trigger, after: float) -> bool:
    runs = (entry for entry in session.log.all("ran") if entry["time"] >= after)
    return any(need in entry["commands"] for entry in runs for need in trigger.needs)


def what_it_needs(trigger: Trigger) -> str:
    needed = " or ".join(f"`{need}`" for need in trigger.needs)
    return needed and f"Run {needed} first, after your last edit."


def check(session: Session) -> str:
    """Why the agent must not stop yet, or nothing. It is asked once in a turn, and never again."""
    baseline = _baseline(session)
    if baseline is None or not (triggers := _watching_files(session)):
        return ""
    git = _git(session)
    files = _changed(git, baseline)
    edited = _times(git, files, baseline)
    broken = _broken(session, git, triggers, files, baseline)
    turn = f"@{baseline['time']}"
    asked = {name for entry in session.log.all("asked") for name in entry["names"]}
    names = [t.id + turn for t, _ in broken if t.id + turn not in asked]
    first = (session.log.claim("asked", names) or []) if names and not session.moment.again else []
    asking = [(trigger, what) for trigger, what in broken if trigger.id + turn in first]
    if not asking:
        session.count([events.overridden(trigger.id, run=session.id) for trigger, _ in broken])
        session.log.add("stop", edited=edited)
        return ""
    session.count([events.stopped(trigger.id, run=session.id) for trigger, _ in asking])
    opening = "Before you finish: your changes break a rule that this team accepted."
    return message(opening, asking, "Mend that, or tell the user why not. You are asked only once.")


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
