"""Finding and starting other programs, on any system."""

from __future__ import annotations

import errno
import os

IS_WINDOWS = os.name == "nt"
# Windows' CREATE_NO_WINDOW. Without it, a child of a hook may open a console.
NO_WINDOW = 0x08000000 if IS_WINDOWS else 0


def find(name: str) -> str | None:
    """A program's full path. Never the current folder's, which Windows would try first."""
    endings = os.environ.get("PATHEXT", ".EXE").split(";") if IS_WINDOWS else []
    names = [name + ending for ending in endings]
    if not endings or "." in name:
        names.append(name)
    folders = [os.getcwd()] if os.path.dirname(name) else filter(os.path.isabs, os.get_exec_path())
    for folder in folders:
        for each in names:
            path = os.path.join(folder, each)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return None


def require(name: str) -> str:
    if found := find(name):
        return found
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), name)


def split(command: str) -> list[str]:
    """A command line's words. On Windows a backslash belongs to a path, and escapes nothing."""
    import shlex

    return shlex.split(command.replace("\\", "\\\\") if IS_WINDOWS else command)
