"""What agents' hooks call. Whatever goes wrong, the agent carries on."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from gitlearn.adapters import hosts
from gitlearn.adapters.git import repo_paths
from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.adapters.hosts.host import CURRENT_LINE, Host
from gitlearn.core.hook_event import HookEvent, Reply
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import folder_in
from gitlearn.stores.local.session import SessionState
from gitlearn.workflows.agent import handle, notices, places
from gitlearn.workflows.agent.session import Session

_AT_A_TERMINAL = "An agent calls this with an event on stdin: see `gitlearn install --help`."


class Options(NamedTuple):
    host: str | None = None
    agent: str | None = None
    # The line is in a person's own settings, so it runs in every repository.
    user: bool = False
    is_current: bool = False
    drain: bool = False
    due: bool = False
    # A stop has started this process, to judge the turn on stdin.
    judge: bool = False


def main(args: list[str], directory: str = ".") -> None:
    options = _parse(args)
    if options.drain:
        drain(directory, options.due)
    elif options.judge:
        from gitlearn.workflows.agent import judge_worker  # A tool call must not pay for this.

        judge_worker.main(directory, sys.stdin.buffer.read())
    elif sys.stdin.isatty():
        print(_AT_A_TERMINAL, file=sys.stderr)
    elif reply := respond(sys.stdin.buffer.read(), directory, options):
        print(reply)


def _parse(args: list[str]) -> Options:
    """Settings written for a newer gitlearn may pass other options, which are ignored."""
    words = [part for word in args for part in word.split("=", 1)]
    values = dict(pairwise(words))
    return Options(
        host=values.get("--host"),
        agent=values.get("--agent"),
        user="--user" in words,
        is_current=CURRENT_LINE in words,
        drain="--drain" in words,
        due="--due" in words,
        judge="--judge" in words,
    )


def respond(stdin: bytes, directory: str, options: Options) -> str:
    """What to print for one event: JSON, or nothing."""
    # Set for the model that gitlearn asks, which may be an agent with these very hooks.
    if os.environ.get("GITLEARN_NESTED"):
        return ""
    try:
        payload = dict(json.loads(stdin))
        host = hosts.sender(options.host, payload)
        event = host.read(payload, directory)
    except (ValueError, TypeError, RecursionError):
        _note_failure(directory, "hook", "The hook's input was not a JSON object.")
        return ""
    name = str(payload.get("hook_event_name"))
    reply = _reply(host, event, name, options) if event else Reply()
    answer = host.answer(name, reply)
    return json.dumps(answer) if answer else ""


def _reply(host: Host, event: HookEvent, name: str, options: Options) -> Reply:
    """Each repository that the event concerns answers by its own rules."""
    home = places.home(event)
    state = _state(home, event) if home else SessionState()
    reply = Reply()
    if home:
        reply = _reply_in(Session(home, host, options.agent, event, state, []), name, options)
    for repo in places.others(event, home, state.visited):
        if repo.root not in state.visited:
            state.add("visited", root=repo.root)
        visit = Session(repo, host, None, event, _state(repo, event), [], is_visit=True)
        texts = zip(reply, _reply_in(visit, name, options), strict=True)
        reply = Reply(*("\n".join(filter(None, pair)) for pair in texts))
    return reply


def _state(repo: RepoPaths, event: HookEvent) -> SessionState:
    try:
        return SessionState(folder_in(repo.common_dir), event.session, event.subagent)
    except Exception as error:  # a damaged log must not switch the rules off
        _note_failure(repo.root, "session log", error)
        return SessionState()


def _reply_in(session: Session, name: str, options: Options) -> Reply:
    repo, host = session.repo, session.host
    if options.user and not _uses_gitlearn(repo, session.event):
        return Reply()
    # A host that also runs another's lines is answered through its own, which see more events.
    if options.host not in (host.name, host.hooks_of) and host.has_hooks(repo.root):
        return Reply()
    line = f"{options.host} {options.agent} {options.user}"
    if options.is_current:
        line += f" {CURRENT_LINE}"
    try:
        reply = handle.handle(session, line)
        failures.clear(session.folder, f"{name} hook")
    except Exception as error:  # even a bug must not stop the agent
        _note_failure(repo.root, f"{name} hook", error)
        reply = notices.after_failure(session, error)
    return notices.added_to(reply, session)


def _uses_gitlearn(repo: RepoPaths, event: HookEvent) -> bool:
    """On a branch from before the team took it up, only the default branch shows that it does."""
    if places.has_rules(repo) or places.has_log(repo, event):
        return True
    if event.kind not in ("start", "resume"):
        return False
    # This starts git, which no other event in such a repository should pay for.
    from gitlearn.stores.learnings import in_use

    return in_use.on_default_branch(repo.root)


def drain(directory: str, only_due: bool) -> None:
    # A tool call's hook must not pay for these.
    from gitlearn.stores.workspace import within
    from gitlearn.workflows.agent import worker

    try:
        within(directory, lambda ws: worker.drain(ws, only_due), lambda note: None)
    except Exception as error:  # nobody is there to see it
        _note_failure(directory, "background capture", error)
        return
    if repo := repo_paths.find(directory):
        failures.clear(folder_in(repo.common_dir), "background capture")


def _note_failure(directory: str, what: str, why: str | Exception) -> None:
    if repo := repo_paths.find(directory):
        with suppress(OSError):
            failures.add(folder_in(repo.common_dir), what, why)
