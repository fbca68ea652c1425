"""The table of everything under `.git/gitlearn/`. No other module builds a path there."""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress
from typing import Any, NamedTuple

from gitlearn.adapters.files import replace_file
from gitlearn.core.events import digest


class StateFiles(NamedTuple):
    """One kind of file. Each method takes gitlearn's private folder, from `folder_in`."""

    name: str
    # How long a file is kept after it was last written. None keeps it until its owner drops it.
    days: int | None
    # Whether gitlearn can make it again, so that losing it loses nothing.
    is_cache: bool = False

    def path(self, folder: str, *inside: str) -> str:
        return os.path.join(folder, self.name, *inside)

    def paths(self, folder: str) -> list[str]:
        try:
            return [entry.path for entry in os.scandir(self.path(folder))]
        except OSError:
            return []

    def get(self, folder: str, key: str) -> Any:
        # Asked first, because naming the file loads hashlib, which most hook calls do without.
        if not os.path.isdir(self.path(folder)):
            return None
        return _load(self._file(folder, key))

    def put(self, folder: str, key: str, value: Any) -> None:
        """The value may quote a person or their code, so only its owner may read the file."""
        replace_file(self._file(folder, key), json.dumps(value).encode(), shared=True, private=True)

    def drop(self, folder: str, key: str) -> None:
        if self.paths(folder):
            with suppress(OSError):
                os.remove(self._file(folder, key))

    def keep_only(self, folder: str, keys: list[str]) -> None:
        for path in set(self.paths(folder)) - {self._file(folder, key) for key in keys}:
            with suppress(OSError):
                os.remove(path)

    def all(self, folder: str) -> list[Any]:
        values = [_load(path) for path in self.paths(folder) if path.endswith(".json")]
        return [value for value in values if value]

    def _file(self, folder: str, key: str) -> str:
        return self.path(folder, digest(key) + ".json")


class VersionedCache(NamedTuple):
    """A cache with a version in its name, so that two installs of gitlearn can share a clone."""

    prefix: str
    suffix: str

    def path(self, folder: str, version: str | int) -> str:
        return os.path.join(folder, f"{self.prefix}{version}{self.suffix}")

    def older(self, folder: str) -> list[str]:
        """All but the one that was written last."""
        try:
            found = [entry for entry in os.scandir(folder) if entry.name.startswith(self.prefix)]
            found.sort(key=lambda entry: entry.stat().st_mtime)
        except OSError:
            return []
        return [entry.path for entry in found[:-1]]


# Agents' sessions.
SESSIONS = StateFiles("sessions", days=30)
# Copies of the files that agents changed, for the session's record.
TEXTS = StateFiles("texts", days=3)
# When each host's hooks last ran.
FIRED = StateFiles("fired", days=None)
# What went wrong in a hook or in the background, for `status`.
FAILURES = StateFiles("failures", days=7)
# The commands that agents ran lately. Each is one file, and the first replaces the second.
COMMANDS = StateFiles("commands.jsonl", days=None)
OLDER_COMMANDS = StateFiles("commands.old.jsonl", days=None)
# The rules that are paused, and the calls that each rule has stopped.
PAUSES = StateFiles("pauses", days=60)
STOPPED_CALLS = StateFiles("stopped", days=90)

# Transcripts to capture from, and how far each was read. Claude Code keeps one for under 90 days.
JOBS = StateFiles("jobs", days=90)
READ = StateFiles("read", days=90)
# Today's model calls in the background.
MODEL_CALLS = StateFiles("calls", days=7)
# The sessions in which a command fixed an error, by the command alone and with its operands.
FIXES = StateFiles("cures", days=90)
FIX_LINES = StateFiles("cure-lines", days=90)

# The judge: its answers, the turns that it works on, what is open in each session, and why agents
# disputed findings.
JUDGE_ANSWERS = StateFiles("judge-answers", days=90, is_cache=True)
JUDGE_JOBS = StateFiles("judge-jobs", days=7)
JUDGED_SESSIONS = StateFiles("judged", days=30)
DISPUTES = StateFiles("disputes", days=90)

# What review shows beside a proposal, and the words in which people said a rule again.
PROPOSAL_NOTES = StateFiles("hints", days=90)
REPEATS = StateFiles("repeats", days=90)
# The quotations that accepted or sent rules came from, where those were left out of the commit.
QUOTATIONS = StateFiles("quotations", days=365)
# The decisions that the person chose not to share.
KEPT_DECISIONS = StateFiles("kept-decisions", days=None)
# The verdicts of a review that was cut short, and what was skipped.
REVIEW = StateFiles("review", days=None)
# The user's own changes that apply here while their pull request is open.
USED_LOCALLY = StateFiles("vouched", days=None)

# Of shared rules: the source of each proposal, what was offered, and when it was last checked.
PINS = StateFiles("pins", days=None)
OFFERED = StateFiles("offered", days=None)
CHECKED = StateFiles("checked", days=None)

# When the rules were last fetched, and the remote that refused a push.
REFRESH = StateFiles("refresh", days=30, is_cache=True)
REMOTE = StateFiles("remote", days=None, is_cache=True)
# An empty file, written whenever old files are removed.
CLEANED = StateFiles("cleaned", days=None, is_cache=True)
# Events on their way to the ledger, and this clone's name in it.
SPOOL = StateFiles("spool", days=None)
CLONE = StateFiles("clone", days=None)

# Locks: for proposals and the ledger, for the background worker and the next, and for fetching.
WRITE_LOCK = StateFiles("lock", days=None, is_cache=True)
JOBS_LOCK = StateFiles("jobs.lock", days=None, is_cache=True)
NEXT_WORKER_LOCK = StateFiles("next-worker.lock", days=None, is_cache=True)
FETCH_LOCK = StateFiles("fetch.lock", days=None, is_cache=True)

INDEX = VersionedCache("index-", ".sqlite")
# Each worktree has its own, in its own git directory.
TRIGGER_CACHE = VersionedCache("watch-", ".json")
_OLDER_CACHE_DAYS = 7

TABLE = [row for row in list(globals().values()) if isinstance(row, StateFiles | VersionedCache)]


def folder_in(git_dir: str) -> str:
    """Gitlearn's private folder. All of a clone's worktrees share that of the common directory."""
    return os.path.join(git_dir, "gitlearn")


def remove_old(*git_dirs: str) -> None:
    for folder in {folder_in(git_dir) for git_dir in git_dirs}:
        for row in TABLE:
            if isinstance(row, VersionedCache):
                _remove(row.older(folder), _OLDER_CACHE_DAYS)
            elif row.days is not None:
                _remove(row.paths(folder), row.days)
        with suppress(OSError):
            open(CLEANED.path(folder), "wb").close()


def remove_old_once_a_day(common_dir: str, git_dir: str) -> None:
    with suppress(OSError):
        if abs(time.time() - os.path.getmtime(CLEANED.path(folder_in(common_dir)))) < 86400:
            return
    remove_old(common_dir, git_dir)


def _remove(paths: list[str], days: int) -> None:
    for path in paths:
        with suppress(OSError):
            if os.path.getmtime(path) < time.time() - days * 86400:
                os.remove(path)


def _load(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            return json.load(file)
    except (OSError, ValueError):
        return None
