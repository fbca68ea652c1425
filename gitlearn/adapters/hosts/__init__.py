"""The coding agents that gitlearn connects to. Each is one module, and one row of `_CLASSES`."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gitlearn.adapters.hosts.host import Host, Json

# A host's name, which is also its module's; its class; and a variable that its shell sets.
_CLASSES = {
    "claude": ("Claude", "CLAUDECODE"),
    "codex": ("Codex", "CODEX_THREAD_ID"),
    "cursor": ("Cursor", "CURSOR_AGENT"),
    "copilot": ("Copilot", "COPILOT_CLI"),
    "vscode": ("VSCode", "COPILOT_AGENT"),
    "gemini": ("Gemini", "GEMINI_CLI"),
    "opencode": ("OpenCode", "OPENCODE"),
}


@cache
def _load(name: str) -> Host:
    class_name, _ = _CLASSES[name]
    host: Host = getattr(import_module(f"{__name__}.{name}"), class_name)()
    return host


class _Hosts(Mapping[str, "Host"]):
    """Imports a host when it is asked for, so that a tool call's hook loads only its own."""

    def __getitem__(self, name: str) -> Host:
        return _load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


HOSTS: Mapping[str, Host] = _Hosts()


def sender(name: str | None, payload: Json) -> Host:
    """The host that sent an event to a hook line which was written for the host `name`."""
    if name not in _CLASSES:
        from gitlearn.adapters.hosts.host import Host  # `capture` needs only the table above.

        return Host()
    other = HOSTS[name].other_sender(payload)
    return sender(other, payload) if other else HOSTS[name]


def is_agents_shell(*, at_terminal: bool) -> bool:
    """Whether this process was started by an agent, and not by a person."""
    for name, (_, variable) in _CLASSES.items():
        if os.environ.get(variable) and (not at_terminal or HOSTS[name].shell_may_be_terminal):
            return True
    return False
