"""The adapter that agents' hooks call. Whatever goes wrong, the agent carries on."""

from __future__ import annotations

import gc
import json
import os
import sys
from collections.abc import Callable
from contextlib import suppress

from gitlearn.adapters import hosts
from gitlearn.adapters.git import repo_paths
from gitlearn.core.hook_event import HookEvent, Reply
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import folder_in
from gitlearn.stores.local.session import SessionLog
from gitlearn.workflows.agent import handle
from gitlearn.workflows.agent.session import Session


def answer(args: list[str]) -> bool:
    """Answer the event on stdin. False if the arguments are not those of an installed line."""
    words = [word for word in args if word != "--user"]
    options = dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or options.keys() - {"--host", "--agent"}:
        return False
    # The process is short, so collecting garbage would only slow it.
    gc.disable()
    event = sys.stdin.buffer.read()
    if reply := respond(event, ".", options.get("--host"), options.get("--agent"), words != args):
        print(reply)
    gc.freeze()
    return True


def respond(
    stdin: bytes, directory: str, host: str | None, agent: str | None, user: bool = False
) -> str:
    """What to print for one event: JSON, or nothing. `user` marks a person's own hook line."""
    # Set for the model that gitlearn asks, which may be an agent with these very hooks.
    if os.environ.get("GITLEARN_NESTED"):
        return ""
    try:
        payload = dict(json.loads(stdin))
        sender = hosts.sender(host, payload)
        moment = sender.read(payload, directory)
    except (ValueError, TypeError, RecursionError):
        _leave_failure(directory, "hook", "The hook's input was not a JSON object.")
        return ""
    found = moment and _place_of(moment)
    if not (moment and found) or (user and not os.path.isdir(f"{found.root}/.gitlearn")):
        return ""
    event = payload["hook_event_name"]
    line = f"{host} {agent} {user}"
    reply = _guarded(
        found.root,
        f"{event} hook",
        lambda: handle.handle(Session(found, sender, agent, moment), line),
    )
    return json.dumps(sender.answer(event, reply)) if reply and any(reply) else ""


def _place_of(moment: HookEvent) -> repo_paths.RepoPaths | None:
    """A session that steps into a submodule with no rules stays under those of its repository."""
    found = repo_paths.find(moment.directory)
    if found is None or os.path.isdir(f"{found.root}/.gitlearn"):
        return found
    outer = repo_paths.find(os.path.dirname(found.root))
    if outer is None or outer.common_dir == found.common_dir:
        return found
    began_there = SessionLog(folder_in(outer.common_dir), moment.session).entries
    return outer if began_there else found


def drain(directory: str, only_due: bool) -> None:
    from gitlearn.stores.workspace import within
    from gitlearn.workflows.agent import worker

    def work() -> None:
        within(directory, lambda ws: worker.drain(ws, only_due), lambda note: None)

    _guarded(directory, "background capture", work)


def _guarded(directory: str, what: str, job: Callable[[], Reply | None]) -> Reply | None:
    try:
        reply = job()
    except Exception as error:  # even a bug must not block a prompt
        _leave_failure(directory, what, error)
        return None
    if found := repo_paths.find(directory):
        failures.clear(folder_in(found.common_dir), what)
    return reply


def _leave_failure(directory: str, what: str, why: str | Exception) -> None:
    if found := repo_paths.find(directory):
        with suppress(OSError):
            failures.add(folder_in(found.common_dir), what, why)
