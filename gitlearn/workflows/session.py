"""What an agent's session is given as it goes, and what is learned from it afterwards."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import time
from typing import Any, NamedTuple

from gitlearn.adapters.git import worktree
from gitlearn.adapters.git.runner import Git
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import random_id
from gitlearn.core.layout import may_matter
from gitlearn.core.text import count
from gitlearn.stores import jobs
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.context import context

# Claude Code shows only a preview past 10,000 characters; Codex spills past about 2,500 tokens.
CHARACTERS = 9500
CODEX_TOKENS = 2300
MAX_CHANGED_FILES = 200
MAX_TRIES = 3
# The transcript may lag behind the hook that names it.
LAG_SECONDS = 1.0


class Session(NamedTuple):
    id: str
    host: str | None
    agent: str | None


def start(ws: Workspace, session: Session, *, resumed: bool) -> tuple[str, str | None]:
    """The opening context, and a line for the person. Compaction forgets what was given."""
    if not resumed:
        jobs.drop(ws.folder, "sessions", session.id)
    text, pending = _give(ws, session, None, _folder(ws.git))
    if jobs.waiting(ws.folder):
        _detach(ws)
    if not pending:
        return text, None
    notice = f"gitlearn has {count(pending, 'proposed change')} awaiting `gitlearn review`."
    return f"{text}\n{notice}".lstrip(), notice


def prompt(ws: Workspace, session: Session, task: str) -> str:
    snapshot = ws.trusted()
    paths = []
    # Finding the changed files takes a while, and matters only to a rule with a scope.
    if snapshot.numbers(snapshot.everything, "paths IS NOT NULL", limit=1):
        paths = _folder(ws.git) + _changed(ws.git)
        paths += _named(ws.git, task) if paths else []
    return _give(ws, session, task, paths)[0]


def _give(ws: Workspace, session: Session, task: str | None, paths: list[str]) -> tuple[str, int]:
    given = jobs.get(ws.folder, "sessions", session.id) or []
    result = context(
        ws,
        task,
        paths=paths,
        agent=session.agent,
        run=session.id,
        budget=None if session.host == "claude" else min(ws.config.budget, CODEX_TOKENS),
        given=set(given),
        characters=CHARACTERS,
        check_edits=False,
    )
    new = [learning.id for learning in result.core + result.patterns]
    new += [decision.id for decision in result.decisions]
    if new and os.access(ws.folder, os.W_OK):
        jobs.put(ws.folder, "sessions", session.id, given + new)
    return result.text, result.pending


def _folder(git: Git) -> list[str]:
    return [] if git.start == git.root else [git.start]


def _changed(git: Git) -> list[str]:
    own = (".gitlearn/", ".claude/", ".codex/")
    paths = [
        p
        for p in worktree.status(git, [])
        if not p.startswith(own) and not (may_matter(p) and ".learnings" in p)
    ]
    return [os.path.join(git.root, path) for path in paths[:MAX_CHANGED_FILES]]


def _named(git: Git, task: str) -> list[str]:
    """Files and folders that a prompt mentions, which the agent is about to touch."""
    words = [word.rstrip(".") for word in re.findall(r"[\w.-]+(?:/[\w.-]*)*", task[:5000])]
    candidates = [word for word in words if ("/" in word or "." in word) and ".." not in word][:20]
    found = (os.path.join(base, word) for word in candidates for base in (git.start, git.root))
    return [
        path
        for path in found
        if os.path.exists(path)
        and os.path.realpath(path).startswith(git.root + os.sep)
        and ".git" not in path.split("/")
    ]


def stop(ws: Workspace, session: Session, transcript: str) -> None:
    """Queue the transcript on disk first, so that nothing is lost if the worker dies."""
    path = os.path.join(ws.git.start, os.path.expanduser(transcript))
    job = {
        "run": session.id,
        "agent": session.agent,
        "transcript": path,
        "stamp": random_id(),
        "tries": 0,
    }
    jobs.put(ws.folder, "jobs", session.id, job)
    _detach(ws)


def _detach(ws: Workspace) -> None:
    null = subprocess.DEVNULL
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP}
    # Not from the working tree, where `-m` would import whatever the repository calls gitlearn.
    command = [sys.executable, "-m", "gitlearn", "-C", ws.git.root, "hook", "--drain"]
    subprocess.Popen(command, cwd=ws.folder, stdin=null, stdout=null, stderr=null, **apart)


def drain(ws: Workspace) -> None:
    """Capture from every queued transcript. A job is removed only once it has been done."""
    from filelock import FileLock

    from gitlearn.workflows.indexing import index

    time.sleep(LAG_SECONDS)
    with FileLock(os.path.join(ws.folder, "jobs.lock")):
        for job in jobs.waiting(ws.folder):
            _do(ws, job)
        jobs.forget_old(ws.folder)
        # Nobody is waiting now, so catch up on what a prompt has no time for.
        index(ws, download=False)


def _do(ws: Workspace, job: dict[str, Any]) -> None:
    from pathlib import Path

    from gitlearn.adapters.transcripts import read_transcript
    from gitlearn.workflows.capture import Options
    from gitlearn.workflows.extract.transcript import capture_run

    what = f"capture from {job['transcript']}"
    done = True
    try:
        run = read_transcript(Path(job["transcript"]))
        capture_run(ws, run, Options(agent=job["agent"], run=job["run"]), frugal=True)
        jobs.drop(ws.folder, "failures", what)
    except GitlearnError as error:
        jobs.fail(ws.folder, what, error.message)
        done = job["tries"] + 1 >= MAX_TRIES
    # A later stop has queued the transcript again, and its own worker will see to it.
    if jobs.get(ws.folder, "jobs", job["run"]) != job:
        return
    if done:
        jobs.drop(ws.folder, "jobs", job["run"])
    else:
        jobs.put(ws.folder, "jobs", job["run"], job | {"tries": job["tries"] + 1})
