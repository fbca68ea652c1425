"""Paths as hosts write them, turned into paths that this system can open."""

from __future__ import annotations

import os
import re

from gitlearn.adapters.programs import IS_WINDOWS


def native(path: str, is_windows: bool = IS_WINDOWS) -> str:
    if path.startswith("file://"):
        from urllib.parse import unquote  # Slow to import, and few hosts send a URI.

        path = unquote(path.removeprefix("file://"))
    if is_windows:
        # Cursor writes /c:/app, and Git Bash /c/app.
        return re.sub(r"^/([A-Za-z]):?/", r"\1:/", path.removeprefix("\\\\?\\"))
    if "\\" in path and not os.path.lexists(path):
        path = path.replace("\\", "/")
    # An editor on Windows may run its hooks inside WSL.
    if drive := re.match(r"/?([A-Za-z]):/", path):
        return f"/mnt/{drive[1].lower()}/{path[drive.end() :]}"
    return re.sub(r"^//wsl(?:\$|\.localhost)/[^/]+", "", path)
