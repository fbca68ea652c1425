"""Which hosts have gitlearn's hooks, and what works in each."""

from __future__ import annotations

import os
from dataclasses import dataclass

from gitlearn.adapters.configfiles.jsonc import ShapeError
from gitlearn.adapters.files import head_of
from gitlearn.adapters.hosts import HOSTS, settings
from gitlearn.adapters.hosts.host import Host
from gitlearn.adapters.hosts.model_call import UnreachableModelError
from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import parse_time
from gitlearn.core.transcript import Origin
from gitlearn.stores.local import failures
from gitlearn.stores.local.files import FIRED
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows import model_choice

# Delivering rules, refusing tool calls, holding a stop, and capturing from transcripts.
ABILITIES = ("rules", "blocks", "stop", "corrections")


@dataclass(frozen=True)
class Connection:
    host: str
    # True if the hooks are in this person's own settings and not the repository's.
    user: bool
    outdated: bool
    # When a hook of its last ran in this clone.
    fired: str | None
    advice: str | None
    # For each of ABILITIES: yes, partly, no, or untried until a hook has run.
    works: dict[str, str]
    # Why, for each that works partly.
    limits: dict[str, str]


def connections(ws: Workspace) -> list[Connection]:
    found = []
    for host in HOSTS.values():
        if host.has_hooks(ws.git.root) and _is_in_use(ws, host):
            found.append(_connection(ws, host))
    return found


def unconnected(ws: Workspace) -> list[str]:
    """The hosts whose own folder is in the repository, and that have no hooks of gitlearn's."""
    names = []
    for name, host in HOSTS.items():
        is_there = os.path.exists(os.path.join(ws.git.root, host.signs[0]))
        if is_there and not host.has_hooks(ws.git.root):
            names.append(name)
    return names


def _is_in_use(ws: Workspace, host: Host) -> bool:
    """A host that shares another's hook file has those hooks whether or not anyone uses it."""
    has_sign = any(os.path.exists(os.path.join(ws.git.root, sign)) for sign in host.signs)
    return not host.hooks_of or has_sign or bool(FIRED.get(ws.folder, host.name))


def _connection(ws: Workspace, host: Host) -> Connection:
    def read(path: str) -> str:
        return head_of(os.path.join(ws.git.root, path))

    user = not any("gitlearn hook" in read(path) for path in settings.hook_files(host, False))
    hooks = settings.Hooks(host, user, None if user else settings.recorded_source(read))
    fired = FIRED.get(ws.folder, host.name)
    fired_at = parse_time(fired).timestamp() if fired else 0
    obstacle = host.why_disabled(ws.git.root) or host.why_untrusted(ws.git.root, fired_at)
    stale = []
    for path in settings.hook_files(host, user):
        try:
            stale.append(settings.is_outdated(hooks, read(path)))
        except ShapeError as error:
            stale.append(False)
            obstacle = f"It cannot read {path}, because {error}: fix that."
    install = f"gitlearn install {host.name}" + (" --user" if user else "")

    advice = None
    limits = dict(host.limits)
    if problem := _capture_problem(ws, host):
        limits["corrections"] = problem
    if obstacle:
        advice = obstacle
    elif stale[0]:
        advice = f"Its hooks are outdated: run `{install}`. {host.step_after_update}".rstrip()
        limits["blocks"] = "Its outdated hooks may miss MCP tools, and fail in PowerShell."
    elif not fired:
        advice = f"Its hooks have never fired here. {settings.first_steps(host, read)}"
    elif any(stale):
        advice = f"Its hooks for a start in a subdirectory are missing or old: run `{install}`."

    if obstacle or not fired:
        works, limits = dict.fromkeys(ABILITIES, "no" if obstacle else "untried"), {}
    else:
        works = {ability: "partly" if ability in limits else "yes" for ability in ABILITIES}
    return Connection(host.name, user, stale[0], fired, advice, works, limits)


def _capture_problem(ws: Workspace, host: Host) -> str | None:
    """Why some corrections made in this host would be missed."""
    missed = "Only plainly worded ones are captured."
    named = ws.git.setting("model", "GITLEARN_MODEL") or ws.config.model or ws.config.host_model
    if named == "none":
        named = False
    if not (named or ws.git.setting("modelCommand", "GITLEARN_MODEL_COMMAND")):
        model = model_choice.HOST if host.has_model else "PROVIDER/MODEL"
        return f"{missed} For the rest, run `git config gitlearn.model {model}`."
    try:
        model_choice.require(ws, None, origin=Origin(host.name))
    except UnreachableModelError:
        pass  # Whether its provider can be reached depends on the session.
    except GitlearnError as error:
        return f"{missed} {error.message}"
    # This includes a transcript in a format that this version cannot read.
    if any("capture" in what for _, what, _ in failures.load(ws.folder)):
        return "A capture has failed, for the reason below."
    return None
