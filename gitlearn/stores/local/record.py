"""The session's record: which files its agent and subagents changed, and which steps they ran.

Tool calls only append to the session's log. `workflows/agent/changes.py` works the record out from
those entries when it is needed, and saves it with the offset that it reached.
"""

from __future__ import annotations

import os
from fnmatch import fnmatch
from typing import Literal, NamedTuple

from gitlearn.stores.local.session_log import Entry, SessionLog

# Raise it when the saved record changes shape.
_VERSION = 2
_MAX_VERSIONS = 12
# Orders what happens inside one call.
_TICK = 1e-5

# How a run of a needed command ended. The last three say nothing of whether it would have passed.
Outcome = Literal["passed", "failed", "hidden", "unfinished", "unknown"]


class Call(NamedTuple):
    """A tool call that may have changed files. Its paths are absolute."""

    id: str
    start: float
    # None until the host reports its result.
    end: float | None
    command: str
    folders: list[str]
    # Whether it may write to files that it does not name.
    writes: bool
    # Its git subcommands that move work around, such as `pull` and `stash`.
    moves: list[str]
    # For each file that it names: the version, and when that was written.
    before: dict[str, tuple[str, float]]
    after: dict[str, tuple[str, float]]
    # For each needed command that it runs, in order: the files that it plainly writes afterwards.
    later_writes: list[list[str]]

    def run_time(self, number: int) -> float:
        """Runs are dated at the call's start: what others change meanwhile may not be checked."""
        return self.start + (number + 1) * _TICK

    def change_time(self, path: str) -> float:
        """A step's own changes, such as a formatter's, are dated before it."""
        if not self.later_writes:
            return self.end or self.start
        runs_before = 0
        for patterns in self.later_writes:
            if any(path.startswith(it + os.sep) or fnmatch(path, it) for it in patterns):
                runs_before += 1
        return self.run_time(runs_before) - _TICK / 2


class Tree(NamedTuple):
    """A working tree when it was last looked at."""

    time: float
    # None before the first look, and in a repository with no commit.
    head: str | None
    branch: str | None
    # The version of each file that differed from HEAD.
    dirty: dict[str, str]
    was_seen: bool = True


class File(NamedTuple):
    """The agent's work on one file."""

    # That of the worktree whose rules apply to it.
    root: str
    # As the agent found it, then as it left it each time, each with its time.
    versions: list[tuple[float, str]]
    is_ignored: bool = False
    # The rest is about this turn. This is None if the agent has not changed it in this turn.
    turn_start: str | None = None
    # The versions between which the agent wrote lines. Others wrote what lies between the pairs.
    edits: list[tuple[str, str]] = []  # noqa: RUF012
    # False if it only changed during a long command, so that a person may have changed it.
    is_sure: bool = True
    # The branch that holds the work, and the version there, if the agent has since left it.
    left_on: tuple[str, str] | None = None

    @property
    def version(self) -> str:
        return self.versions[-1][1]

    @property
    def is_changed(self) -> bool:
        return self.version != self.versions[0][1]

    @property
    def is_changed_in_turn(self) -> bool:
        return self.turn_start not in (None, self.version)

    def has_been(self, version: str) -> bool:
        return any(version == earlier for _, earlier in self.versions)

    def changed_at(self, last_run: float) -> float:
        """A file that was put back as it was at a run counts as not changed since."""
        then = [version for time, version in self.versions[1:] if time <= last_run]
        if then and then[-1] == self.version:
            return min(self.versions[-1][0], last_run)
        return self.versions[-1][0]

    def with_version(self, before: str, after: str, time: float, is_sure: bool) -> File:
        later = [*self.versions[1:], (time, after)][-_MAX_VERSIONS:]
        is_first = self.turn_start is None
        return self._replace(
            versions=[self.versions[0], *later],
            turn_start=before if is_first else self.turn_start,
            is_sure=is_sure or (self.is_sure and not is_first),
            left_on=None,
        )

    def with_edit(self, before: str, after: str) -> File:
        if self.edits and self.edits[-1][1] == before:
            return self._replace(edits=[*self.edits[:-1], (self.edits[-1][0], after)])
        return self._replace(edits=[*self.edits, (before, after)])


class Record:
    def __init__(self, log: SessionLog | None) -> None:
        self.log = log
        # The offset and the time of the last entry that was read.
        self.offset = 0
        self.time = 0.0
        # Goes up at each prompt and each stop that is let through.
        self.turn = 0
        # Where the log stood at the last such stop. A turn that was cut short has had none.
        self.turn_offset = 0
        # The same for a stop at which the agent was sent back, with each file's version then.
        self.sent_back: tuple[int, dict[str, str]] | None = None
        self.request = ""
        # Those whose changes are not yet in `files`.
        self.calls: list[Call] = []
        # The last entry of each command that has not been seen to end, by the call's id.
        self.running: dict[str, Entry] = {}
        # By their roots.
        self.trees: dict[str, Tree] = {}
        # By their absolute paths.
        self.files: dict[str, File] = {}
        # For each needed command and each folder, when it last passed or failed there.
        self.ran: dict[str, dict[str, tuple[float, Outcome]]] = {}
        self.last_outcome: dict[str, Outcome] = {}

        summary = log.load_summary("record") if log else None
        # If the log has been removed since, the record starts again with it.
        if log and summary and summary[0] == _VERSION and summary[1]["offset"] <= log.size():
            saved = summary[1]
            vars(self).update(saved)
            self.calls = [Call(*call) for call in saved["calls"]]
            self.trees = {root: Tree(*tree) for root, tree in saved["trees"].items()}
            self.files = {path: File(*file) for path, file in saved["files"].items()}

    def save(self) -> None:
        if self.log:
            saved = {name: value for name, value in vars(self).items() if name != "log"}
            self.log.save_summary("record", [_VERSION, saved])

    def forget_tree(self, root: str) -> None:
        del self.trees[root]
        for path in list(self.files):
            if path.startswith(root + os.sep):
                del self.files[path]

    def begin_turn(self, request: str) -> None:
        self.turn += 1
        self.request = request or self.request
        # If the person interrupts an agent that was sent back, it has still been asked once.
        if self.sent_back:
            self.turn_offset, versions = self.sent_back
            self.sent_back = None
            for path, file in self.files.items():
                if file.version == versions.get(path):
                    self.files[path] = File(file.root, file.versions, file.is_ignored)

    def send_back(self) -> None:
        self.sent_back = self.offset, {path: file.version for path, file in self.files.items()}
        self.save()

    def end_turn(self) -> None:
        self.turn += 1
        self.sent_back = None
        self.turn_offset = self.offset
        for path, file in self.files.items():
            self.files[path] = File(file.root, file.versions, file.is_ignored)
        self.save()
