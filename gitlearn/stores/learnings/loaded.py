"""The rules that an agent has without the hook, because its host loads a file that holds them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple

from gitlearn.adapters.files import stamps
from gitlearn.adapters.hosts.host import Host
from gitlearn.core import scopes
from gitlearn.stores.index.snapshot import Snapshot
from gitlearn.stores.workspace import Workspace


class Loaded(NamedTuple):
    at_start: list[str]
    # For each other file: where the agent must work for it to be loaded, and the ids in it.
    on_work: list[tuple[scopes.Scope, list[str]]]
    # Those of their ids that hold only in some paths, and so can wait for that file.
    later: list[str]
    # Whether only the host's tool for reading counts as work there.
    needs_read: bool

    def for_paths(self, paths: Iterable[str]) -> list[str]:
        listed = list(paths)
        ids = []
        for scope, held in self.on_work:
            if any(scopes.holds(scope, path) for path in listed):
                ids += held
        return ids


def by_host(ws: Workspace, snapshot: Snapshot, host: Host, start: str | None) -> Loaded:
    """Every prompt asks, so it is worked out again only when a rule or a file has changed."""
    if start is None:
        return Loaded([], [], [], False)
    slot = f"loaded:{host.name}:{host.version_mark()}:{start}"
    key, stored = ws.db.recall(slot)
    if stored and key == _key(snapshot, stored[0]):
        return Loaded(*stored[1])
    from gitlearn.stores.learnings import loaded_check  # Loads the parsers of rule files.

    loads = host.loads(ws.git.root, start)
    consulted, found = loaded_check.find(ws, snapshot, loads, start)
    ws.db.remember(slot, _key(snapshot, consulted), [consulted, found])
    return Loaded(*found)


def _key(snapshot: Snapshot, paths: list[str]) -> str:
    return json.dumps([snapshot.key, list(stamps(paths).values())])
