"""Agents' recent commands, for trying a rule out. They never leave this clone."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from gitlearn.stores.local.files import COMMANDS, OLDER_COMMANDS

MAX_BYTES = 256 * 2**10
MAX_CHARACTERS = 2000


def add(folder: str, commands: Iterable[str]) -> None:
    path = COMMANDS.path(folder)
    lines = "".join(f"\n{json.dumps(command[:MAX_CHARACTERS])}" for command in commands)
    with suppress(OSError):
        # A command may hold a secret, so only its owner may read the file.
        with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as file:
            file.write(lines.encode())
        if os.path.getsize(path) > MAX_BYTES:
            os.replace(path, OLDER_COMMANDS.path(folder))


def load(folder: str) -> list[str]:
    """The oldest first."""
    commands = []
    for kept in (OLDER_COMMANDS, COMMANDS):
        with suppress(OSError), open(kept.path(folder), "rb") as file:
            for line in file:
                with suppress(ValueError):
                    commands.append(json.loads(line))
    return commands
