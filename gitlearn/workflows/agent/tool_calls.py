"""A tool call: refuse it, or give the rules that it triggers."""

from __future__ import annotations

import os
import re
from contextlib import suppress

from gitlearn.core.hook_event import Edit, Reply
from gitlearn.core.triggers.added import Addition
from gitlearn.core.triggers.patterns import words_of
from gitlearn.core.triggers.trigger import Action, Trigger
from gitlearn.stores.local import recent_commands
from gitlearn.workflows.agent import enforcement
from gitlearn.workflows.agent.session import Session

MAX_NAMED_FILES = 50
MAX_FILE_BYTES = 16 * 2**20
# What a delivery costs before its first rule.
_HEADING_TOKENS = 30


def handle(session: Session) -> Reply:
    action = _action(session)
    words = words_of(action.text)
    triggers = session.trigger_cache.concerning(words) if words else []
    enforced = [trigger for trigger in triggers if trigger.enforce]
    if session.moment.kind == "before-tool":
        if action.command:
            recent_commands.add(session.folder, [action.command])
        if refusal := enforcement.refusal(session, enforced, action, words):
            return Reply(refusal=refusal)
    elif not session.moment.failed:
        enforcement.note_needed_commands(session, enforced, action, words)
    if action.edits and session.trigger_cache.follows_edits:
        _note_edits(session)
    if session.moment.kind not in session.host.carries:
        return Reply()
    reasons, no_room = _triggered(session, triggers, action, words)
    # Some hosts send no start after they compact, so the next tool call has to serve as one.
    owed = session.log.own("forgot", ("gave",))
    if no_room and not owed:
        _note_no_room(session, no_room)
    if not (reasons or owed):
        return Reply()
    from gitlearn.workflows.agent import giving

    if owed:
        return session.within(lambda ws: giving.at_start(ws, session, list(reasons)))
    return session.within(lambda ws: giving.at_action(ws, session, action, reasons))


def _note_edits(session: Session) -> None:
    """Work in another worktree says nothing of what this one needs."""
    moment, place = session.moment, session.place
    found = filter(None, (place.locate(moment.directory, edit.path) for edit in moment.edits))
    if paths := [path for root, path in found if root == place.root]:
        session.log.add("edited", paths=list(dict.fromkeys(paths)))


def _note_no_room(session: Session, ids: list[str]) -> None:
    """For `show`, which would otherwise make it seem that their triggers never fired."""
    omitted = [{"reason": "budget", "count": len(ids), "ids": ids}]
    nothing = {"account": "tools", "task": False, "tokens": 0, "why": []}
    session.log.give([], at=session.moment.kind, omitted=omitted, dropped=ids, **nothing)


def _triggered(
    session: Session, triggers: list[Trigger], action: Action, words: set[str]
) -> tuple[dict[str, str], list[str]]:
    """Of the rules that fire and are new to the agent: why, and the ids of those with no room."""
    room = session.trigger_cache.budget - session.spent("tools") - _HEADING_TOKENS
    # What had no room or was a duplicate once is not tried again at every call.
    tried = {id for e in session.log.own("gave", ("forgot", "prompt")) for id in e["dropped"]}
    known = session.log.given() | tried
    fired = [
        (t, why)
        for t in triggers
        if t.tokens and t.id not in known and (why := t.why(action, words))
    ]
    reasons = {trigger.id: why for trigger, why in fired if trigger.tokens <= room}
    return reasons, [trigger.id for trigger, _ in fired if trigger.id not in reasons]


def _action(session: Session) -> Action:
    moment, place = session.moment, session.place
    named = _files_named(os.path.join(moment.directory, moment.folder), moment.command or "")
    reads = [*moment.reads, *(os.path.join(moment.folder, name) for name in named)]
    edits: dict[tuple[str, str], list[Edit]] = {}
    for edit in moment.edits:
        if found := place.locate(moment.directory, edit.path):
            edits.setdefault(found, []).append(edit)
    is_done = moment.kind == "after-tool"
    return Action(
        moment.command,
        [found[1] for read in reads if (found := place.locate(moment.directory, read))],
        [_addition(root, path, own, is_done) for (root, path), own in edits.items()],
    )


def _files_named(directory: str, command: str) -> list[str]:
    """Some agents read every file through the shell."""
    words = dict.fromkeys(re.findall(r"[\w@+./\[\]-]+", command[:5000]))
    likely = [word for word in words if not word.isalpha() or not word.islower()]
    return [w for w in likely[:MAX_NAMED_FILES] if os.path.isfile(os.path.join(directory, w))]


def _addition(root: str, path: str, edits: list[Edit], is_done: bool) -> Addition:
    """On the whole file where it can be, since only that shows what is in a comment or string."""
    before = ""
    if not is_done and os.path.isfile(os.path.join(root, path)):
        with suppress(OSError), open(f"{root}/{path}", encoding="utf-8", errors="replace") as file:
            before = file.read(MAX_FILE_BYTES)
    after = before
    for _, old, new, everywhere, below in edits:
        new = (new or "").replace("\r\n", "\n")
        if old is None:
            after = new
        elif old and old in after:
            start = max(after.find(below), 0)
            start = start if old in after[start:] else 0
            after = after[:start] + after[start:].replace(old, new, -1 if everywhere else 1)
        else:
            before, after = f"{before}\n{old}", f"{after}\n{new}"
    return Addition(path, before, after)
