"""Why a rule is gone: it was retired, or it graduated into an instruction file."""

from __future__ import annotations

from typing import Literal, NamedTuple

from gitlearn.adapters.git import log, worktree
from gitlearn.core import trailers
from gitlearn.core.errors import GitlearnError
from gitlearn.core.model import Learning
from gitlearn.core.text import one_line
from gitlearn.stores.learnings import history
from gitlearn.stores.ledger.reader import Events
from gitlearn.stores.workspace import Workspace


class Removal(NamedTuple):
    status: Literal["retired", "graduated"]
    # What `retire --reason` gave, unless a squash dropped it.
    reason: str | None = None


def explain(ws: Workspace, events: Events, id: str) -> Removal | None:
    """What became of a rule that the trusted commit no longer has."""
    snapshot = ws.trusted()
    removed = history.removed(ws, ws.trust.commit, snapshot.layout)
    if id not in removed or snapshot.get(id):
        return None
    commit, learning = removed[id]
    [message] = log.messages(ws.git, "-1", commit, "--")
    if reason := trailers.read(message.text)[0].get(id):
        return Removal("retired", reason)
    # `graduate` records its event before anything is committed, so it may have been undone.
    homes = {event.text("to") or "" for event in events.of_type("graduated", [id])}
    if any(_moved_into(ws, home, commit, learning) for home in homes):
        return Removal("graduated")
    return Removal("retired")


def graduated_ids(ws: Workspace, events: Events) -> set[str]:
    ids = set()
    for id in {event.subject or "" for event in events.of_type("graduated")}:
        removal = explain(ws, events, id)
        if removal and removal.status == "graduated":
            ids.add(id)
    return ids


def _moved_into(ws: Workspace, path: str, commit: str, learning: Learning) -> bool:
    """Whether the file changed along with the removal, or has the rule's words now."""
    for change in log.file_changes(ws.git, "-1", commit, "--"):
        if any(file.path == path for file in change.files):
            return True
    try:
        data = worktree.read(ws.git, path) or b""
    except (GitlearnError, OSError, ValueError):
        # The path comes from the ledger, where anything may have been written.
        return False
    return one_line(learning.body or learning.title) in one_line(data.decode(errors="replace"))
