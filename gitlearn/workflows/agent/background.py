"""Queueing what is too slow for a hook, and starting the worker that does it."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from gitlearn.core.events import digest, random_id
from gitlearn.stores.local import locks
from gitlearn.stores.local.files import JOBS, NEXT_WORKER_LOCK, REFRESH

if TYPE_CHECKING:
    import subprocess

    from gitlearn.adapters.hosts.host import Host
    from gitlearn.stores.workspace import Workspace
    from gitlearn.workflows.agent.session import Session

# A day without a network is not worth a notice.
_FAILING_DAYS = 3


def enqueue(session: Session) -> None:
    """The job is on disk first, so that nothing is lost if the worker or the session dies."""
    kind, path = session.event.kind, session.host.transcript(session.event)
    if not path or (kind == "prompt" and JOBS.get(session.folder, session.id)):
        return
    job = {
        "run": session.id,
        "agent": session.agent,
        "transcript": path,
        "provider": provider_mark(session.host),
        "tries": 0,
        "due": kind in ("compacting", "end"),
        # A session that is closed before its first prompt leaves no transcript.
        "optional": kind != "stop",
        # Tells a worker that the session was queued again while it was being read.
        "stamp": random_id(),
    }
    JOBS.put(session.folder, session.id, job)
    if kind != "prompt":
        start_worker(session.repo.root, session.folder)


def provider_mark(host: Host) -> str | None:
    """A digest of what this process's environment says about the host's provider, if anything."""
    values = [os.environ.get(name) for name in host.provider_variables]
    return digest(*values) if any(values) else None


def pick_up(ws: Workspace, starting: str) -> None:
    """At a session's start, set off what is due: other sessions' captures, and a fetch."""
    last = REFRESH.get(ws.folder, "last") or {"at": 0}
    minutes = ws.config.refresh_minutes
    is_due = minutes and not ws.trust.local and abs(time.time() - last["at"]) > minutes * 60
    failing_since = minutes and REFRESH.get(ws.folder, "failing-since")
    if failing_since and time.time() - failing_since > _FAILING_DAYS * 86400:
        ws.note("Fetching the rules has failed for days, so they may be old: run `gitlearn sync`.")
    left = [job for job in JOBS.all(ws.folder) if job["run"] != starting]
    with suppress(OSError):
        if is_due:
            REFRESH.put(ws.folder, "last", {"at": time.time(), "wanted": True})
        for job in left:
            JOBS.put(ws.folder, job["run"], job | {"due": True})
        if is_due or left:
            start_worker(ws.git.root, ws.folder)


def start_worker(root: str, folder: str) -> None:
    """One worker runs and one waits. The one that waits will see all that is queued by then."""
    if locks.is_held(NEXT_WORKER_LOCK.path(folder)):
        return
    start(root, folder, "--drain", "--due")


def start(
    root: str, folder: str, *options: str, stdin: int | None = None
) -> subprocess.Popen[bytes]:
    """Run `gitlearn hook` in a process that outlives this one."""
    import subprocess  # Most prompts start no process, and this is slow to import.

    null = subprocess.DEVNULL
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        # A hidden console, not none: each child of a detached process would open a window.
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    # Not from the working tree, where `-m` would import whatever the repository calls gitlearn.
    command = [sys.executable, "-m", "gitlearn", "-C", root, "hook", *options]
    return subprocess.Popen(
        command, cwd=folder, stdin=stdin or null, stdout=null, stderr=null, **apart
    )
