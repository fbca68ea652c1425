"""Capturing from a session's transcript while the agent carries on."""

from __future__ import annotations

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import random_id
from gitlearn.stores import hook_state
from gitlearn.stores.locks import exclusive

if TYPE_CHECKING:
    from gitlearn.stores.workspace import Workspace
    from gitlearn.workflows.agent.session import Session

MAX_TRIES = 3
# The transcript may lag behind the hook that names it.
LAG_SECONDS = 1.0
_MODEL_FAILURE = "capture with a model"
_REFRESH = ("refresh", "last")


def enqueue(session: Session) -> None:
    """The job is on disk first, so that nothing is lost if the worker dies."""
    moment = session.moment
    if not moment.transcript:
        return
    path = os.path.join(moment.directory, os.path.expanduser(moment.transcript))
    # A session that is closed before its first prompt leaves no transcript.
    if moment.kind == "end" and not os.path.exists(path):
        return
    job = {"run": session.id, "agent": session.agent, "transcript": path}
    hook_state.put(session.folder, "jobs", session.id, job | {"stamp": random_id(), "tries": 0})
    start_worker(session.place.root, session.folder)


def pick_up(ws: Workspace) -> None:
    """At a session's start, set off what is due: unfinished captures, and a fetch of the rules."""
    last = hook_state.get(ws.folder, *_REFRESH) or {"at": 0}
    minutes = ws.config.refresh_minutes
    is_due = minutes and not ws.trust.local and abs(time.time() - last["at"]) > minutes * 60
    with suppress(OSError):
        if is_due:
            hook_state.put(ws.folder, *_REFRESH, {"at": time.time(), "wanted": True})
        if is_due or hook_state.waiting(ws.folder):
            start_worker(ws.git.root, ws.folder)


def start_worker(root: str, folder: str) -> None:
    null = subprocess.DEVNULL
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        # A hidden console, not none: each child of a detached process would open a window.
        apart = {"creationflags": subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP}
    # Not from the working tree, where `-m` would import whatever the repository calls gitlearn.
    command = [sys.executable, "-m", "gitlearn", "-C", root, "hook", "--drain"]
    subprocess.Popen(command, cwd=folder, stdin=null, stdout=null, stderr=null, **apart)


def _refresh(ws: Workspace) -> None:
    from gitlearn.adapters.git import remote

    last = hook_state.get(ws.folder, *_REFRESH)
    if not (last and last["wanted"] and ws.remote and ws.default_branch):
        return
    hook_state.put(ws.folder, *_REFRESH, last | {"wanted": False})
    what = "fetching the rules"
    try:
        remote.fetch_unattended(ws.git, ws.remote, ws.default_branch)
        hook_state.drop(ws.folder, "failures", what)
    except GitlearnError as error:
        hook_state.fail(ws.folder, what, f"{error.message} Run `gitlearn sync`.")
    ws.refresh()


def drain(ws: Workspace) -> None:
    """Capture from every queued transcript. A job is removed only once it has been done."""
    from gitlearn.workflows.indexing import index

    _refresh(ws)
    time.sleep(LAG_SECONDS)
    with exclusive(os.path.join(ws.folder, "jobs.lock")):
        for job in hook_state.waiting(ws.folder):
            is_over = _attempt(ws, job) or job["tries"] + 1 >= MAX_TRIES
            _settle(ws, job, is_over)
        hook_state.forget_old(ws.folder)
        # Nobody is waiting now, so catch up on what a prompt has no time for.
        index(ws, download=False)


def _attempt(ws: Workspace, job: dict[str, Any]) -> bool:
    what = f"capture from {job['transcript']}"
    try:
        _capture(ws, job)
    except sqlite3.DatabaseError:
        raise  # The caller starts again on a new index.
    except Exception as error:  # or one bad job would hold up all that follow it
        hook_state.fail(ws.folder, what, error)
        return False
    hook_state.drop(ws.folder, "failures", what)
    return True


def _capture(ws: Workspace, job: dict[str, Any]) -> None:
    from pathlib import Path

    from gitlearn.adapters.transcripts import read_transcript
    from gitlearn.workflows.capture.admission import Options
    from gitlearn.workflows.capture.transcript import capture_run
    from gitlearn.workflows.model_choice import NO_MODEL

    run = read_transcript(Path(job["transcript"]))
    options = Options(agent=job["agent"], run=job["run"])
    try:
        result = capture_run(ws, run, options, frugal=True)
    except GitlearnError as error:
        if error.code not in ("model", "missing-extra"):
            raise
        # A team's config may name a model for which this person has no key.
        capture_run(ws, run, options, model=NO_MODEL)
        hook_state.fail(ws.folder, _MODEL_FAILURE, f"{error.message} It went on without a model.")
    else:
        if any(learning.model for learning in result.proposed):
            hook_state.drop(ws.folder, "failures", _MODEL_FAILURE)


def _settle(ws: Workspace, job: dict[str, Any], is_over: bool) -> None:
    if hook_state.get(ws.folder, "jobs", job["run"]) != job:
        return  # A later stop has queued the transcript again, with a worker of its own.
    if is_over:
        hook_state.drop(ws.folder, "jobs", job["run"])
    else:
        hook_state.put(ws.folder, "jobs", job["run"], job | {"tries": job["tries"] + 1})
