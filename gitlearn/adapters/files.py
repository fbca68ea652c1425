"""Reading a file's start, replacing it in one step, and noticing that files have changed."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

Stamps = dict[str, list[int] | None]


def head_of(path: str) -> str:
    """The start of a file, or nothing if it cannot be read."""
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read(2**18)
    except OSError:
        return ""


def replace_file(target: str, data: bytes, *, shared: bool = False, private: bool = False) -> None:
    """A reader sees all of the old or all of the new.

    Several processes may write a `shared` file at once. Only its owner may read a `private` one.
    """
    folder, name = os.path.split(target)
    os.makedirs(folder, exist_ok=True)
    # Otherwise a fixed name, so that the next write clears away what a killed one left.
    writer = f".{os.getpid()}" if shared else ""
    temporary = os.path.join(folder, f".{name}{writer}.gitlearn-tmp")
    try:
        if os.path.lexists(temporary):
            os.remove(temporary)
        mode = 0o600 if private else 0o666
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
        if not private and os.path.exists(target):
            os.chmod(temporary, os.stat(target).st_mode)
        os.replace(temporary, target)
    finally:
        if os.path.lexists(temporary):
            os.remove(temporary)


def write_json(path: str, value: dict[str, Any]) -> None:
    replace_file(path, json.dumps(value).encode())


def stamps(paths: Iterable[str]) -> Stamps:
    """Marks that change with each file. Take them before reading, so that no change is missed."""
    found: Stamps = dict.fromkeys(paths)
    for path in found:
        with suppress(OSError):
            state = os.stat(path)
            found[path] = [state.st_mtime_ns, state.st_size, state.st_ino]
    return found
