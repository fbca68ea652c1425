"""The triggers in force, in one file that the hook can read without git or the index."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from gitlearn import __version__
from gitlearn.adapters.files import replace_file
from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.core.events import digest
from gitlearn.core.triggers.trigger import Trigger
from gitlearn.stores.local.files import TRIGGER_CACHE, folder_in

Stamps = dict[str, list[int] | None]


class TriggerCache:
    def __init__(self, packed: dict[str, Any]) -> None:
        self._packed = packed
        self.budget: int = packed["budget"]
        self.judge: bool = packed.get("judge", False)
        # Whether anything reads the session's record. If not, none is kept.
        self.keeps_record: bool = self.judge or packed.get("about_files", True)

    def concerning(self, words: set[str]) -> list[Trigger]:
        """The triggers that an action with these words might meet."""
        index = self._packed["index"]
        return self._load({row for word in index.keys() & {"", *words} for row in index[word]})

    def enforced(self) -> list[Trigger]:
        return self._load(self._packed["enforced"])

    def _load(self, rows: Iterable[int]) -> list[Trigger]:
        return [Trigger(*json.loads(self._packed["rows"][row])) for row in sorted(rows)]


def pack(triggers: list[Trigger], budget: int) -> dict[str, Any]:
    """Each trigger stays text until it is needed, so that thousands load in a moment."""
    index = defaultdict(list)
    for row, trigger in enumerate(triggers):
        for word in trigger.index_words():
            index[word].append(row)
    enforced = {row: trigger for row, trigger in enumerate(triggers) if trigger.enforce}
    return {
        "budget": budget,
        "about_files": any(rule.adds or rule.uses_record for rule in enforced.values()),
        "enforced": list(enforced),
        "index": index,
        "rows": [json.dumps(trigger) for trigger in triggers],
    }


def stamps(paths: Iterable[str]) -> Stamps:
    """Take these before reading what the files say, so that no change can slip between."""
    found: Stamps = dict.fromkeys(paths)
    for path in found:
        with suppress(OSError):
            state = os.stat(path)
            found[path] = [state.st_mtime_ns, state.st_size, state.st_ino]
    return found


def _path(place: RepoPaths, agent: str | None) -> str:
    """Each worktree has its own, since each has its own HEAD."""
    version = f"{__version__}-{digest(agent)}" if agent else __version__
    return TRIGGER_CACHE.path(folder_in(place.git_dir), version)


def load(
    place: RepoPaths, agent: str | None, *, even_outdated: bool = False
) -> TriggerCache | None:
    """None if there is none, or if anything that it was made from has changed."""
    try:
        with open(_path(place, agent), "rb") as file:
            root, known, packed = json.load(file)
    except (OSError, ValueError):
        return None
    is_usable = root == place.root and (even_outdated or stamps(known) == known)
    return TriggerCache(packed) if is_usable else None


def save(
    place: RepoPaths, agent: str | None, known: Stamps, packed: dict[str, Any]
) -> TriggerCache:
    with suppress(OSError):
        data = json.dumps([place.root, known, packed]).encode()
        replace_file(_path(place, agent), data, shared=True)
    return TriggerCache(packed)
