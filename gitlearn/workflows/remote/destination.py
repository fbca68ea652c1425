"""Where a person's rolling branch lives: on the rules' own remote, or on their fork."""

from __future__ import annotations

from typing import NamedTuple

from gitlearn.adapters.forges.lookup import address_of
from gitlearn.adapters.git import refs, remote
from gitlearn.core.events import digest
from gitlearn.core.text import slug
from gitlearn.stores.local.files import REMOTE
from gitlearn.stores.workspace import Workspace


class Destination(NamedTuple):
    remote: str
    # The path of its repository on the forge, if it is not the rules' own.
    fork: str | None


def branch_of(ws: Workspace) -> str:
    person = refs.identity(ws.git)
    chosen = ws.git.setting("person", "GITLEARN_PERSON")
    # A name in another script has no slug.
    name = slug(chosen or person.name) or slug(person.email.partition("@")[0])
    return f"gitlearn/{name or digest(str(person), digits=8)}"


def _has(ws: Workspace, name: str | None) -> bool:
    return f"remote.{name}.url" in ws.git.config


def destination(ws: Workspace) -> Destination:
    own = remote.require(ws.remote)
    fallback = "origin" if REMOTE.get(ws.folder, "refused") == own else None
    choices = (ws.git.config.get("remote.pushdefault"), fallback)
    name = next((choice for choice in choices if choice and _has(ws, choice)), own)
    path = address_of(ws.git, name).path if name != own else None
    is_same = path is None or remote.url(ws.git, name) == remote.url(ws.git, own)
    return Destination(own, None) if is_same else Destination(name, path)


def fall_back_to_origin(ws: Workspace) -> bool:
    """After the rules' remote has refused a push. False if there is nowhere else to go."""
    if destination(ws).fork or ws.remote == "origin" or not _has(ws, "origin"):
        return False
    REMOTE.put(ws.folder, "refused", ws.remote)
    ws.note(f"{ws.remote} refused the push, so your branch goes to origin from now on.")
    return True
