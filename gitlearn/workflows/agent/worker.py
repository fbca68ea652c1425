"""The background worker: it fetches the rules, captures from transcripts and indexes."""

from __future__ import annotations

import sqlite3
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from gitlearn.adapters import transcripts
from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import now
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import JOBS, JOBS_LOCK, MODEL_CALLS, remove_old
from gitlearn.stores.local.locks import exclusive
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows import refresh
from gitlearn.workflows.capture import transcript
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.indexing import index

MAX_TRIES = 3
# The transcript may lag behind the hook that names it.
LAG_SECONDS = 1.0
# Before a session ends, a model is asked only once this many of the person's turns wait.
ENOUGH_TURNS = 12

Job = dict[str, Any]


def drain(ws: Workspace, only_due: bool) -> None:
    """Capture from the queued transcripts. A job is removed only once it has been done."""
    refresh.fetch_if_wanted(ws)
    time.sleep(LAG_SECONDS)
    with exclusive(JOBS_LOCK.path(ws.folder)):
        for job in JOBS.all(ws.folder):
            _attempt(ws, job, is_due=job.get("due", True) or not only_due)
        remove_old(ws.git.common_dir, ws.git.git_dir)
        # Nobody is waiting now, so catch up on what a prompt has no time for.
        index(ws, download=False)


def _attempt(ws: Workspace, job: Job, is_due: bool) -> None:
    what = f"capture from {job['transcript']}"
    after: Job | None = job
    try:
        if _capture(ws, job, is_due):
            after = None
        failures.clear(ws.folder, what)
    except sqlite3.DatabaseError:
        raise  # The caller starts again on a new index.
    except Exception as error:  # or one bad job would hold up all that follow it
        failures.add(ws.folder, what, error)
        after = job | {"tries": job["tries"] + 1} if job["tries"] + 1 < MAX_TRIES else None
    if JOBS.get(ws.folder, job["run"]) != job:
        return  # A later event has queued the transcript again, with a worker of its own.
    if after is None:
        JOBS.drop(ws.folder, job["run"])
    elif after != job:
        JOBS.put(ws.folder, job["run"], after)


def _capture(ws: Workspace, job: Job, is_due: bool) -> bool:
    """Whether the job is done."""
    if job.get("optional") and not (is_due and transcripts.exists(job["transcript"])):
        return is_due
    run = transcripts.read_transcript(Path(job["transcript"]))
    if not run.turns:
        return True
    options = Options(agent=job["agent"], run=job["run"])
    model = models.choose(ws, None, ws.agent(job["agent"]), origin=run.origin)
    batches = transcript.unread_batches(ws, run) if model else []
    if not (model and any(batch.turns for batch in batches)):
        transcript.learn(ws, run, options, None)
        return True
    if not is_due and len(batches) == 1 and len(batches[0].turns) < ENOUGH_TURNS:
        return False
    try:
        transcript.learn(ws, run, options, replace(model, before_call=lambda: _count_call(ws)))
    except GitlearnError as error:
        if error.code not in ("model", "missing-extra", "daily-limit"):
            raise
        # A team's config may name a model for which this person has no key.
        transcript.learn(ws, run, options, None)
        went_on = "It went on without a model: `gitlearn capture --history` asks again."
        failures.add(ws.folder, models.FAILURE, f"{error.message} {went_on}")
        return error.code != "daily-limit" or not ws.config.model_calls_per_day
    return True


def _count_call(ws: Workspace) -> None:
    today, limit = now().date().isoformat(), ws.config.model_calls_per_day
    calls = (MODEL_CALLS.get(ws.folder, "today") or {}).get(today, 0)
    if calls >= limit:
        message = f"Today's calls have reached model_calls_per_day ({limit}): the rest wait a day."
        raise GitlearnError("daily-limit", message)
    MODEL_CALLS.put(ws.folder, "today", {today: calls + 1})
