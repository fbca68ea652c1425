"""What an agent's session is given as it goes."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from gitlearn.adapters.git import worktree
from gitlearn.adapters.git.runner import Git
from gitlearn.core.layout import SUFFIX
from gitlearn.core.text import count
from gitlearn.stores import hook_state
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.agent import background
from gitlearn.workflows.context.builder import context

# Claude Code shows only a preview past 10,000 characters; Codex spills past about 2,500 tokens.
CHARACTERS = 9500
CODEX_TOKENS = 2300
MAX_CHANGED_FILES = 200


class Session(NamedTuple):
    id: str
    host: str | None
    agent: str | None


def start(ws: Workspace, session: Session, *, resumed: bool) -> tuple[str, str | None]:
    """The opening context, and a line for the person. Compaction forgets what was given."""
    if not resumed:
        hook_state.drop(ws.folder, "sessions", session.id)
    text, pending = _give(ws, session, None, _folder(ws.git))
    if hook_state.waiting(ws.folder):
        background.start_worker(ws)
    if not pending:
        return text, None
    notice = f"gitlearn has {count(pending, 'proposed change')} awaiting `gitlearn review`."
    return f"{text}\n{notice}".lstrip(), notice


def prompt(ws: Workspace, session: Session, task: str) -> str:
    snapshot = ws.trusted(ws.agent(session.agent))
    paths = []
    # Finding the changed files takes a while, and matters only to a rule with a scope.
    if snapshot.scoped(snapshot.everything):
        paths = _folder(ws.git) + _changed(ws.git)
        paths += _named(ws.git, task) if paths else []
    return _give(ws, session, task, paths)[0]


def _give(ws: Workspace, session: Session, task: str | None, paths: list[str]) -> tuple[str, int]:
    given = hook_state.get(ws.folder, "sessions", session.id) or []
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
        hook_state.put(ws.folder, "sessions", session.id, given + new)
    return result.text, result.pending


def _folder(git: Git) -> list[str]:
    return [] if git.start == git.root else [git.start]


def _changed(git: Git) -> list[str]:
    own = (".gitlearn/", ".claude/", ".codex/")
    paths = [p for p in worktree.status(git, []) if not (p.startswith(own) or p.endswith(SUFFIX))]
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
