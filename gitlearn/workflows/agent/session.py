"""One event of an agent's session, with what is known about that session."""

from __future__ import annotations

from typing import NamedTuple

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.adapters.hosts.host import Host
from gitlearn.core.hook_event import HookEvent
from gitlearn.stores.local.files import folder_in
from gitlearn.stores.local.session import SessionState


class Session(NamedTuple):
    repo: RepoPaths
    host: Host
    # The name given with `--agent`.
    agent: str | None
    event: HookEvent
    state: SessionState
    # What to show the person with the reply.
    notes: list[str]
    # The session is in another repository or folder, and only reaches into this one.
    is_visit: bool = False

    @property
    def id(self) -> str:
        return self.event.session

    @property
    def folder(self) -> str:
        return folder_in(self.repo.common_dir)
