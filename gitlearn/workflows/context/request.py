"""What `deliver` is asked for."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from gitlearn.core.layout import Agent

Step = Literal[
    # A conversation begins, or has lost its context.
    "start",
    # A conversation goes on, and still has what it was given.
    "resume",
    "prompt",
    # A tool call has triggered some rules.
    "action",
    # No trigger will ever fire, so the room that is left goes to rules that wait for one.
    "spare",
]


class Request(NamedTuple):
    step: Step
    agent: Agent | None = None
    # The person's words, or the text of a tool call.
    task: str = ""
    # The files and folders in play, from the root. Those that a prompt names are added.
    paths: Sequence[str] = ()
    # Whether to leave out the rules that are scoped to other paths.
    only_in_scope: bool = False
    # Where the agent works.
    directory: str = "."
    # Why each rule fired, by id: those that are new to the agent, and those it saw long ago.
    triggered: Mapping[str, str] = {}
    reminders: Mapping[str, str] = {}
    # The rules in files that the agent has loaded by itself, and in those that it will load once
    # it works where they apply.
    loaded: Collection[str] = ()
    loaded_later: Collection[str] = ()
    # Instead of the config's budget.
    budget: int | None = None
    # The most that a host passes on at once, and the most for reminders.
    tokens: int | None = None
    characters: int | None = None
    reminder_tokens: int = 0
    semantic: bool | None = None
    run: str | None = None
    # For the session's log: the kind of event.
    at: str = "context"
    # Whether to count the rules as applied.
    counts: bool = True
