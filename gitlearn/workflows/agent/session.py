"""One event of an agent's session, with what is known about that session."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.adapters.hosts.host import Host
from gitlearn.core.events import Event
from gitlearn.core.hook_event import HookEvent
from gitlearn.stores.local import trigger_cache
from gitlearn.stores.local.files import folder_in
from gitlearn.stores.local.session import SessionLog

if TYPE_CHECKING:
    from gitlearn.stores.workspace import Workspace

T = TypeVar("T")


class Session:
    def __init__(self, place: RepoPaths, host: Host, agent: str | None, moment: HookEvent) -> None:
        self.place, self.host, self.agent, self.moment = place, host, agent, moment
        self.id = moment.session
        self.folder = folder_in(place.common_dir)
        self.log = SessionLog(self.folder, self.id, moment.subagent)
        # What the workspace had to say, for the person.
        self.notes: list[str] = []

    def within(self, job: Callable[[Workspace], T]) -> T:
        """Open git and the index, which most tool calls never need."""
        from gitlearn.stores.workspace import within

        return within(self.place.root, job, self.notes.append, hurried=True)

    @cached_property
    def trigger_cache(self) -> trigger_cache.TriggerCache:
        if known := trigger_cache.load(self.place, self.agent):
            return known
        from gitlearn.stores.learnings.triggers import rebuild

        return self.within(lambda ws: rebuild(ws, self.place, self.agent))

    def spent(self, on: str) -> int:
        """The tokens given at tool calls since the last prompt, or at the opening."""
        entries = self.log.own("gave", ("forgot", "prompt") if on == "tools" else ("forgot",))
        return sum(entry["tokens"] for entry in entries if entry["account"] == on)

    def count(self, events: list[Event]) -> None:
        from gitlearn.stores.ledger import spool

        # The ledger is the team's, so it holds nothing of a person's own rules.
        own = {trigger.id for trigger in self.trigger_cache.enforced() if trigger.is_personal}
        with suppress(OSError):
            spool.write(self.folder, [event for event in events if event.subject not in own])
