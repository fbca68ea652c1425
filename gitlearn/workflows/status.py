"""Where things stand in this clone."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass

from gitlearn.core.text import now, parse_time
from gitlearn.stores.learnings import in_force, queue
from gitlearn.stores.ledger import decisions, sendings
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import JOBS
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import pause
from gitlearn.workflows.install.connections import Connection, connections, unconnected
from gitlearn.workflows.remote.rolling_branch import blocked_changes
from gitlearn.workflows.shared import updating


@dataclass(frozen=True)
class Sent:
    id: str
    title: str
    branch: str
    at: str
    seconds: int


@dataclass(frozen=True)
class Failure:
    at: str
    what: str
    message: str


@dataclass(frozen=True)
class Status:
    workflow: str
    trusted_ref: str
    trusted_commit: str | None
    remote: str | None
    seconds_since_fetch: int | None
    core: int
    patterns: int
    pending: int
    uncommitted: int
    muted: list[str]
    paused: list[pause.Pause]
    sent: list[Sent]
    decisions: int
    queued_transcripts: int
    failures: list[Failure]
    hosts: list[Connection]
    unconnected_hosts: list[str]
    shared: list[updating.Pin]
    warnings: list[str]


def status(ws: Workspace) -> Status:
    with ws.collecting_notes() as warnings:
        snapshot, events = ws.trusted(), Events(ws)
        in_force.load(ws, events, None)
        in_force.note_unreadable(ws, snapshot.unreadable)
    items = queue.everything(ws)
    core = len(snapshot.core(snapshot.everything))
    open_sendings = {s.key: s for s in sendings.load(events) if s.result is None}
    sent = []
    for item in items:
        sending = open_sendings.get(item.key)
        if sending and item.state == "sent":
            at = sending.event.at
            sent.append(Sent(item.id, item.learning.title, sending.branch, at, _age(at)))
    return Status(
        workflow=ws.trust.workflow,
        trusted_ref=ws.trust.name,
        trusted_commit=ws.trust.commit,
        remote=ws.remote,
        seconds_since_fetch=_since_fetch(ws),
        core=core,
        patterns=snapshot.everything.count(1) - core,
        pending=sum(item.state == "pending" for item in items),
        uncommitted=sum(item.state == "uncommitted" for item in items),
        muted=[item.id for item in items if item.mutes and item.state != "settled"],
        paused=pause.running(ws),
        sent=sent,
        decisions=len(decisions.all_ids(events)),
        queued_transcripts=len(JOBS.all(ws.folder)),
        failures=[Failure(*row) for row in failures.load(ws.folder)],
        hosts=connections(ws),
        unconnected_hosts=unconnected(ws),
        shared=updating.listed(ws),
        warnings=warnings + blocked_changes(ws, items),
    )


def _age(at: str) -> int:
    try:
        return max(0, int((now() - parse_time(at)).total_seconds()))
    except ValueError:
        return 0


def _since_fetch(ws: Workspace) -> int | None:
    """A clone leaves no FETCH_HEAD, but does log the remote's HEAD."""
    marks = [
        os.path.join(ws.git.git_dir, "FETCH_HEAD"),
        os.path.join(ws.git.common_dir, "FETCH_HEAD"),
        os.path.join(ws.git.common_dir, "logs", "refs", "remotes", ws.remote or "", "HEAD"),
    ]
    # A fetch that fails leaves FETCH_HEAD empty.
    times = [
        os.path.getmtime(mark) for mark in marks if os.path.isfile(mark) and os.path.getsize(mark)
    ]
    return max(0, int(time.time() - max(times))) if times else None
