"""Fetching the default branch, and with it the team's rules, where nobody is at the keyboard."""

from __future__ import annotations

import time

from gitlearn.adapters.git import refs, remote
from gitlearn.core.errors import GitlearnError
from gitlearn.stores import trust
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import FETCH_LOCK, REFRESH
from gitlearn.stores.local.locks import exclusive
from gitlearn.stores.workspace import Workspace

FAILURE = "fetching the rules"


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


def fetch_if_missing(ws: Workspace, seconds: int = remote.UNATTENDED_SECONDS) -> None:
    """A sandbox's clone has one branch, which is seldom the one that holds the rules."""
    if trust.lacks_default_branch(ws.git, ws.refs):
        fetch_default_branch(ws, seconds)


def fetch_default_branch(ws: Workspace, seconds: int = remote.UNATTENDED_SECONDS) -> None:
    """Ask the remote which branch that is, since it may have been renamed."""
    name = remote.require(ws.remote)
    branch = remote.default_branch_unattended(ws.git, name, seconds) or ws.default_branch
    if branch is None:
        raise GitlearnError("missing-ref", f"{name} has no default branch yet: push yours first.")
    remote.fetch_unattended(ws.git, name, branch, seconds)
    if branch != ws.default_branch:
        refs.point(ws.git, f"refs/remotes/{name}/HEAD", f"refs/remotes/{name}/{branch}")
    failures.clear(ws.folder, FAILURE)
    REFRESH.drop(ws.folder, "failing-since")
    ws.refresh()
