"""The triggers in force, in one file that the hook can read without git or the index."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from gitlearn import __version__
from gitlearn.adapters.files import Stamps, replace_file, stamps
from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.core.events import digest
from gitlearn.core.triggers.trigger import Trigger
from gitlearn.stores.local.files import TRIGGER_CACHE, folder_in


class TriggerCache:
    """Its file has a line of settings, a line that indexes the triggers, and a line for each.

    Only what is asked for is parsed, so that thousands of triggers cost a tool call little.
    """

    def __init__(self, settings: dict[str, Any], body: str | bytes) -> None:
        self._body = body
        self.budget: int = settings["budget"]
        self.judge: bool = settings.get("judge", False)
        # The instruction files on which an enforced line depends.
        self.instruction_files: list[str] = settings.get("instruction_files", [])
        # Whether anything reads the session's record. If not, none is kept.
        self.keeps_record: bool = self.judge or settings["about_files"]

    def concerning(self, words: set[str]) -> list[Trigger]:
        """The triggers that an action with these words might meet."""
        index = self._index["by_word"]
        return self._load({row for word in index.keys() & {"", *words} for row in index[word]})

    def at_stop(self, words: set[str]) -> list[Trigger]:
        """The enforced rules that a turn may break, if its changed files hold these words."""
        on_text = [rule for rule in self.concerning(words) if rule.enforce and rule.adds]
        return self._load(self._index["at_stop"]) + on_text

    def everything(self) -> list[Trigger]:
        return self._load(range(len(self._lines) - 1))

    @cached_property
    def _lines(self) -> Sequence[str | bytes]:
        return self._body.splitlines()

    @cached_property
    def _index(self) -> Any:
        return json.loads(self._lines[0])

    def _load(self, rows: Iterable[int]) -> list[Trigger]:
        return [Trigger(*json.loads(self._lines[row + 1])) for row in sorted(rows)]


def pack(triggers: list[Trigger], budget: int) -> tuple[dict[str, Any], str]:
    """The settings and the body of a cache."""
    by_word = defaultdict(list)
    for row, trigger in enumerate(triggers):
        for word in trigger.index_words():
            by_word[word].append(row)
    enforced = {row: trigger for row, trigger in enumerate(triggers) if trigger.enforce}
    about_files = any(rule.adds or rule.uses_record for rule in enforced.values())
    at_stop = [row for row, rule in enforced.items() if not rule.names_an_act]
    lines = [{"by_word": by_word, "at_stop": at_stop}, *triggers]
    return {"budget": budget, "about_files": about_files}, "\n".join(map(json.dumps, lines))


def _path(repo: RepoPaths, agent: str | None) -> str:
    """Each worktree has its own, since each has its own HEAD."""
    version = f"{__version__}-{digest(agent)}" if agent else __version__
    return TRIGGER_CACHE.path(folder_in(repo.git_dir), version)


def load(repo: RepoPaths, agent: str | None, *, even_outdated: bool = False) -> TriggerCache | None:
    """None if there is none, or if anything that it was made from has changed."""
    try:
        with open(_path(repo, agent), "rb") as file:
            root, known, settings, size = json.loads(file.readline())
            body = file.read()
    except (OSError, ValueError):
        return None
    is_whole = root == repo.root and len(body) == size
    if is_whole and (even_outdated or stamps(known) == known):
        return TriggerCache(settings, body)
    return None


def save(
    repo: RepoPaths, agent: str | None, known: Stamps, settings: dict[str, Any], body: str
) -> TriggerCache:
    """`known` are the stamps of the files that it was made from."""
    with suppress(OSError):
        head = json.dumps([repo.root, known, settings, len(body)])
        replace_file(_path(repo, agent), f"{head}\n{body}".encode(), shared=True)
    return TriggerCache(settings, body)
