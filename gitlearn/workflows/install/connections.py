"""Which hosts have gitlearn's hooks, and whether those work."""

from __future__ import annotations

from dataclasses import dataclass

from gitlearn.adapters.hosts import HOSTS, settings
from gitlearn.stores.local.files import FIRED
from gitlearn.stores.workspace import Workspace


@dataclass(frozen=True)
class Connection:
    host: str
    # True if the hooks are in this person's own settings and not the repository's.
    user: bool
    outdated: bool
    # When a hook of its last ran in this clone.
    fired: str | None
    advice: str | None


def connections(ws: Workspace) -> list[Connection]:
    found = []
    for name, host in HOSTS.items():
        for user in (False, True):
            texts = settings.hook_texts(ws.git.root, host, user)
            if not texts:
                continue
            stale = [settings.is_outdated(host, text, user) for text in texts]
            fired = FIRED.get(ws.folder, name)
            install = f"run `gitlearn install {name}{' --user' * user}`"
            advice = None
            if stale[0]:
                advice = f"Its hooks are outdated: {install}."
            elif not fired:
                advice = f"Its hooks have never fired here. {host.next_step}"
            elif any(stale):
                advice = f"It gets no rules when started in a subdirectory: {install}."
            found.append(Connection(name, user, stale[0], fired, advice))
            break
    return found
