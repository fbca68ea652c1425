"""Small private notes in the git directory: what hooks queued, read and failed at."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import Any

from gitlearn.adapters.files import replace_file
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import digest
from gitlearn.core.text import now, timestamp

# Ninety days is longer than Claude Code keeps a transcript.
_KEPT_DAYS = {
    "sessions": 30,
    "jobs": 90,
    "read": 90,
    "cures": 90,
    "hints": 90,
    "repeats": 90,
    "failures": 7,
}


def folder_in(git_dir: str) -> str:
    """Gitlearn's private folder. All of a clone's worktrees share that of the common directory."""
    return os.path.join(git_dir, "gitlearn")


def _path(folder: str, kind: str, name: str) -> str:
    return os.path.join(folder, kind, digest(name) + ".json")


def _load(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError):
        return None


def _all(folder: str, kind: str) -> list[str]:
    place = os.path.join(folder, kind)
    names = os.listdir(place) if os.path.isdir(place) else []
    return [os.path.join(place, name) for name in names if name.endswith((".json", ".jsonl"))]


def get(folder: str, kind: str, name: str) -> Any:
    # Asked first, because naming the file loads a library that most callers can do without.
    return _load(_path(folder, kind, name)) if os.path.isdir(os.path.join(folder, kind)) else None


def put(folder: str, kind: str, name: str, value: Any) -> None:
    replace_file(_path(folder, kind, name), json.dumps(value).encode(), shared=True)


def drop(folder: str, kind: str, name: str) -> None:
    with suppress(OSError):
        if _all(folder, kind):
            os.remove(_path(folder, kind, name))


def waiting(folder: str) -> list[dict[str, Any]]:
    return list(filter(None, map(_load, _all(folder, "jobs"))))


def fail(folder: str, what: str, why: str | Exception) -> None:
    """Leave a failure where `status` shows it, until the same thing next succeeds."""
    message = str(why) if isinstance(why, str | GitlearnError) else f"{type(why).__name__}: {why}"
    put(folder, "failures", what, [timestamp(now()), what, message])


def failures(folder: str) -> list[list[str]]:
    """The time, the subject and the message of each."""
    return sorted(filter(None, map(_load, _all(folder, "failures"))))


def forget_old(folder: str) -> None:
    for kind, days in _KEPT_DAYS.items():
        for path in _all(folder, kind):
            with suppress(OSError):
                if os.path.getmtime(path) < time.time() - days * 86400:
                    os.remove(path)
