"""Copies of files as they were before and after an agent changed them, named by their content."""

from __future__ import annotations

import os
import zlib
from contextlib import suppress

from gitlearn.adapters.files import replace_file
from gitlearn.stores.local.files import TEXTS

MAX_BYTES = 4 * 2**20
# The version of a file that does not exist, and of one that was not read.
ABSENT = ""
UNREAD = "?"


def sighting(folder: str, path: str) -> tuple[str, float]:
    """The file's version, and when that was written."""
    return keep_file(folder, path), written_at(path)


def written_at(path: str) -> float:
    """Of a file that is not there, when the nearest folder above it last lost or gained one."""
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    try:
        state = os.lstat(path)
    except OSError:
        return 0
    # A move or `cp -p` keeps the modification time. On Windows the other is that of creation.
    return max(state.st_mtime, state.st_ctime) if os.name == "nt" else state.st_ctime


def keep_file(folder: str, path: str) -> str:
    """The file's version: a key that changes with its content."""
    try:
        if not os.path.isfile(path):
            return ABSENT
        state = os.stat(path)
        if state.st_size > MAX_BYTES:
            return f"large-{state.st_size}-{state.st_mtime_ns}"
        with open(path, "rb") as file:
            data = file.read()
    except OSError:
        return UNREAD
    # What a link points to may be no part of the repository, so it is not copied.
    return f"link-{_key(data)}" if os.path.islink(path) else keep(folder, data)


def keep(folder: str, data: bytes) -> str:
    key = _key(data)
    if b"\0" in data[:8000]:
        return key
    path = TEXTS.path(folder, key)
    with suppress(OSError):
        if os.path.exists(path):
            os.utime(path)
        else:
            replace_file(path, zlib.compress(data, 1), shared=True, private=True)
    return key


def read(folder: str, version: str) -> str | None:
    """None for a file that is binary, too large, or whose copy is gone."""
    if version == ABSENT:
        return ""
    try:
        with open(TEXTS.path(folder, version), "rb") as file:
            return zlib.decompress(file.read()).decode("utf-8-sig", "replace")
    except (OSError, zlib.error):
        return None


def _key(data: bytes) -> str:
    # Not hashlib, whose import alone would add a tenth to a tool call.
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}{len(data):x}"
