"""Writing one file so that a reader sees all of the old or all of the new."""

from __future__ import annotations

import os


def replace_file(target: str, data: bytes, *, shared: bool = False) -> None:
    """`shared` is for a file that several processes may write at once, with no lock."""
    folder, name = os.path.split(target)
    os.makedirs(folder, exist_ok=True)
    # Otherwise a fixed name, so that the next write clears away what a killed one left.
    writer = f".{os.getpid()}" if shared else ""
    temporary = os.path.join(folder, f".{name}{writer}.gitlearn-tmp")
    try:
        if os.path.lexists(temporary):
            os.remove(temporary)
        with open(temporary, "xb") as file:
            file.write(data)
        if os.path.exists(target):
            os.chmod(temporary, os.stat(target).st_mode)
        os.replace(temporary, target)
    finally:
        if os.path.lexists(temporary):
            os.remove(temporary)
