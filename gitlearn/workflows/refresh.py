"""Fetching the default branch, and with it the team's rules, where nobody is at the keyboard."""

from __future__ import annotations

import time
from contextlib import suppress

from gitlearn.adapters.git import refs, remote
from gitlearn.core.errors import GitlearnError
from gitlearn.stores import trust
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import FETCH_LOCK, REFRESH
from gitlearn.stores.local.locks import exclusive
from gitlearn.stores.workspace import Workspace

FAILURE = "fetching the rules"
# For each of two requests. Hosts allow a hook ten.
_SECONDS_IN_A_HOOK = 4


def fetch_if_wanted(ws: Workspace) -> None:
    """For the background worker, once a session's start has asked for it."""
    if not (ws.remote and REFRESH.get(ws.folder, "last")):
        return
    with exclusive(FETCH_LOCK.path(ws.folder)):
        last = REFRESH.get(ws.folder, "last")
        if not last["wanted"]:
            return
        REFRESH.put(ws.folder, "last", last | {"wanted": False})
        try:
            fetch_default_branch(ws)
        except GitlearnError as error:
            failures.add(ws.folder, FAILURE, f"{error.message} Run `gitlearn sync`.")
            if not REFRESH.get(ws.folder, "failing-since"):
                REFRESH.put(ws.folder, "failing-since", time.time())


def fetch_if_missing(ws: Workspace) -> None:
    """A sandbox's clone has one branch, which is seldom the one that holds the rules."""
    if trust.lacks_default_branch(ws.git, ws.refs):
        fetch_default_branch(ws)


def fetch_for_session(ws: Workspace) -> None:
    """Fetch a missing default branch while a session waits, if `refresh_minutes` allows it."""
    minutes = trust.working_settings(ws.git, ws.db).config.refresh_minutes
    last = REFRESH.get(ws.folder, "last") or {"at": 0}
    if not minutes or ws.git.setting("trust") or abs(time.time() - last["at"]) < minutes * 60:
        return
    # The error of a missing default branch follows, and says what to run.
    with suppress(GitlearnError, OSError):
        REFRESH.put(ws.folder, "last", {"at": time.time(), "wanted": False})
        fetch_default_branch(ws, _SECONDS_IN_A_HOOK)


def fetch_default_branch(ws: Workspace, seconds: int = remote.UNATTENDED_SECONDS) -> None:
    """Ask the remote which branch that is, since it may have been renamed."""
    name = remote.require(ws.remote)
    branch = remote.default_branch_unattended(ws.git, name, seconds) or ws.default_branch
    if branch is None:
        raise GitlearnError("missing-ref", f"{name} has no default branch yet: push yours first.")
    remote.fetch_unattended(ws.git, name, branch, seconds)
    if branch != ws.default_branch:
        refs.point(ws.git, f"refs/remotes/{name}/HEAD", f"refs/remotes/{name}/{branch}")
    clear_failure(ws)
    ws.refresh()


def clear_failure(ws: Workspace) -> None:
    failures.clear(ws.folder, FAILURE)
    REFRESH.drop(ws.folder, "failing-since")
