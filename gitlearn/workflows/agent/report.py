"""What one session was given, when and why, and what its agent did."""

from __future__ import annotations

import os
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any

from gitlearn.core.errors import GitlearnError
from gitlearn.core.guards.checks import redact_secrets
from gitlearn.core.text import timestamp
from gitlearn.stores.learnings import in_force, queue
from gitlearn.stores.ledger.reader import Events, applied_ids
from gitlearn.stores.local import session_log
from gitlearn.stores.local.record import Record
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.agent import record
from gitlearn.workflows.context.reasons import Omission, Reason


@dataclass
class Delivery:
    at: str
    # start, resume, subagent, prompt, before-tool, after-tool, or context for that command.
    moment: str
    subagent: str | None
    tokens: int
    given: list[Reason]
    omitted: list[Omission]


@dataclass
class Command:
    command: str
    # passed, failed, interrupted, started (in the background) or unknown.
    status: str


@dataclass
class SessionReport:
    session: str
    deliveries: list[Delivery]
    # The ids of the rules that refused one of its actions, and of those that it then overrode.
    stopped: list[str]
    overridden: list[str]
    # From the session's record, which is kept only while a rule or the judge reads it.
    changed: list[str]
    commands: list[Command]


def report(ws: Workspace, events: Events, prefix: str) -> SessionReport | None:
    """`last` is the latest session. Of one that had no hook here, only the ids are known."""
    known = session_log.sessions(ws.folder)
    name = next(iter(known), None) if prefix == "last" else queue.complete_id(prefix, known)
    if name is None and not events.has_run(prefix):
        if prefix == "last":
            message = "No agent's hook has run in this clone yet: see `gitlearn status`."
            raise GitlearnError("unknown-id", message)
        return None
    name = name or prefix
    snapshot = in_force.load(ws, events, None).snapshot

    def given(id: str, why: str) -> Reason:
        rule = snapshot.get(id)
        return Reason(id, True, why, rule.title if rule else "")

    def logged(entry: dict[str, Any]) -> Delivery:
        at = timestamp(datetime.fromtimestamp(entry["time"], timezone.utc))
        rules = [given(id, why) for id, why in zip(entry["names"], entry["why"], strict=False)]
        omitted = [Omission(**omission) for omission in entry["omitted"]]
        return Delivery(at, entry["at"], entry["subagent"], entry["tokens"], rules, omitted)

    log = session_log.SessionLog(ws.folder, name)
    entries = log.entries()
    deliveries = [logged(entry) for entry in entries if entry["kind"] == "gave"]
    if not deliveries:
        for event in events.in_run(name, "applied"):
            rules = [given(id, "") for id in applied_ids(event)]
            tokens = event.number("tokens")
            deliveries.append(Delivery(event.at, "context", None, tokens, rules, []))
    stopped = list(dict.fromkeys(e.subject or "" for e in events.in_run(name, "stopped")))
    overridden = list(dict.fromkeys(e.subject or "" for e in events.in_run(name, "overridden")))
    commands = []
    for step in record.steps_in(entries):
        if step.command:
            commands.append(Command(redact_secrets(step.command), step.status))
    changed = _changed(ws.git.root, Record(log))
    return SessionReport(name, deliveries, stopped, overridden, changed, commands)


def _changed(root: str, work: Record) -> list[str]:
    """As of the session's last prompt or stop. Those of other worktrees have their whole path."""
    paths = [path for path, file in work.files.items() if file.is_changed]
    return sorted(path.removeprefix(root + os.sep).replace(os.sep, "/") for path in paths)
