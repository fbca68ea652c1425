"""The background worker: it fetches the rules, captures from transcripts and indexes."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from gitlearn.adapters import transcripts
from gitlearn.adapters.hosts.model_call import UnreachableModelError
from gitlearn.adapters.models.llm import Model
from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import now
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import JOBS, JOBS_LOCK, MODEL_CALLS, NEXT_WORKER_LOCK, remove_old
from gitlearn.stores.local.locks import exclusive
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice as models
from gitlearn.workflows import refresh
from gitlearn.workflows.agent.background import provider_mark
from gitlearn.workflows.capture import transcript
from gitlearn.workflows.capture.admission import Options
from gitlearn.workflows.indexing import index

MAX_TRIES = 3
# How long a session waits after each failure of the model. A quota comes back within a day.
RETRY_MINUTES = (5, 30, 120, 360, 1440, 1440)
# The transcript may lag behind the hook that names it.
LAG_SECONDS = 1.0
# Before a session ends, a model is asked only once this many of the person's turns wait.
ENOUGH_TURNS = 12

Job = dict[str, Any]


def drain(ws: Workspace, only_due: bool) -> None:
    """Capture from the queued transcripts. A job is removed only once it has been done.

    With `only_due`, as when a hook starts it, jobs that can wait are left.
    """
    with _turn_to_work(ws.folder, gives_way=only_due) as has_turn:
        if not has_turn:
            return
        refresh.fetch_if_wanted(ws)
        time.sleep(LAG_SECONDS)
        # New sessions go first, so that failing ones do not use up the day's calls.
        for job in sorted(JOBS.all(ws.folder), key=lambda job: job.get("model_failures", 0)):
            if not only_due or job.get("retry_at", 0) <= time.time():
                _attempt(ws, job, is_due=job.get("due", True) or not only_due)
        remove_old(ws.git.common_dir, ws.git.git_dir)
        # Nobody is waiting now, so catch up on what a prompt has no time for.
        index(ws, download=False)


@contextmanager
def _turn_to_work(folder: str, gives_way: bool) -> Iterator[bool]:
    """Wait for the running worker. False if another is waiting already, and will do this work."""
    with ExitStack() as working, ExitStack() as waiting:
        if gives_way and not _take(waiting, NEXT_WORKER_LOCK.path(folder), wait=False):
            yield False
            return
        while not _take(working, JOBS_LOCK.path(folder), wait=True):
            time.sleep(1)  # A long queue of model calls outlasts one wait.
        waiting.close()
        yield True


def _take(stack: ExitStack, lock: str, wait: bool) -> bool:
    try:
        stack.enter_context(exclusive(lock, wait=wait))
    except GitlearnError as error:
        if error.code != "locked":
            raise
        return False
    return True


def _attempt(ws: Workspace, job: Job, is_due: bool) -> None:
    what = f"capture from {job['transcript']}"
    try:
        after = _capture(ws, job, is_due)
        failures.clear(ws.folder, what)
    except sqlite3.DatabaseError:
        raise  # The caller starts again on a new index.
    except Exception as error:  # or one bad job would hold up all that follow it
        failures.add(ws.folder, what, error)
        after = job | {"tries": job["tries"] + 1} if job["tries"] + 1 < MAX_TRIES else None
    if JOBS.get(ws.folder, job["run"]) != job:
        return  # A later event has queued the transcript again, for the next worker.
    if after is None:
        JOBS.drop(ws.folder, job["run"])
    elif after != job:
        JOBS.put(ws.folder, job["run"], after)


def _capture(ws: Workspace, job: Job, is_due: bool) -> Job | None:
    """The job as it stays in the queue, or None once it is done."""
    if job.get("optional") and not (is_due and transcripts.exists(job["transcript"])):
        return None if is_due else job
    run = transcripts.read_transcript(Path(job["transcript"]))
    if not run.turns:
        return None
    options = Options(agent=job["agent"], run=job["run"])
    model = models.choose(ws, None, ws.agent(job["agent"]), origin=run.origin)
    batches = transcript.unread_batches(ws, run) if model else []
    if not (model and any(batch.turns for batch in batches)):
        transcript.learn(ws, run, options, None)
        return None
    if not is_due and len(batches) == 1 and len(batches[0].turns) < ENOUGH_TURNS:
        return job
    try:
        _check_provider(job, model, run.format)
        transcript.learn(ws, run, options, replace(model, before_call=lambda: _count_call(ws)))
    except GitlearnError as error:
        if error.code not in ("model", "missing-extra", "daily-limit"):
            raise
        # The model keeps its own place in the transcript, so it can still read this later.
        transcript.learn(ws, run, options, None)
        return _postponed(ws, job, error)
    return None


def _check_provider(job: Job, model: Model, recorded_by: str) -> None:
    """A worker serves every session of the clone, but has the environment of only one."""
    if model.host and model.host.host.name == recorded_by:
        here = provider_mark(model.host.host)
        if job.get("provider", here) != here:
            raise GitlearnError("model", "A session had another provider than this one has.")


def _postponed(ws: Workspace, job: Job, error: GitlearnError) -> Job | None:
    """The job, to be tried again. If that cannot help, `status` says that it was left unread."""
    failed = job.get("model_failures", 0)
    if error.code == "daily-limit":
        if not ws.config.model_calls_per_day:
            return None
        failures.add(ws.folder, models.FAILURE, error.message)
        return job
    is_lasting = error.code == "missing-extra" or isinstance(error, UnreachableModelError)
    if is_lasting or failed >= len(RETRY_MINUTES):
        left = "A session was read without a model: `gitlearn capture --history` asks again."
        failures.clear(ws.folder, models.FAILURE)
        failures.add(ws.folder, models.LEFT_UNREAD, f"{error.message} {left}")
        return None
    later = "It went on without a model, and will ask again later."
    failures.add(ws.folder, models.FAILURE, f"{error.message} {later}")
    retry_at = time.time() + RETRY_MINUTES[failed] * 60
    return job | {"model_failures": failed + 1, "retry_at": retry_at}


def _count_call(ws: Workspace) -> None:
    today, limit = now().date().isoformat(), ws.config.model_calls_per_day
    calls = (MODEL_CALLS.get(ws.folder, "today") or {}).get(today, 0)
    if calls >= limit:
        message = f"Today's calls have reached model_calls_per_day ({limit}): the rest wait a day."
        raise GitlearnError("daily-limit", message)
    MODEL_CALLS.put(ws.folder, "today", {today: calls + 1})
