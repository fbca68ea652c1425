"""Working out which changes to files are the agent's.

Each file has a series of sightings: when its tree was last looked at, before and after each call
that names it, and now. A change between two sightings is the agent's if the file was written during
one of its calls, unless git brought the new content or another session wrote it.
"""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.stores.local import session_log, texts
from gitlearn.stores.local.record import Call, File, Outcome, Record, Tree
from gitlearn.stores.local.session_log import Entry
from gitlearn.stores.local.texts import ABSENT, UNREAD
from gitlearn.workflows.agent import places
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.agent.survey import CLOCK_SLACK, Survey

# During a command that takes longer, a person may have saved a file too.
_LONG_SECONDS = 5
# The most files that are copied at one look: of the agent's, and of other people's.
_MAX_OWN_COPIES = 500
_MAX_OTHER_COPIES = 100
_MAX_RUNNING = 10
# Stands for a file's version in the commit that the agent's work started from, until that is read.
_AT_BASE = "base"
_REMOVES = r"\b(rm|mv|rmdir|rmtree|unlink|rename|remove|delete|clean)\b"
# These can leave other people's work in the tree, uncommitted.
_BRINGS_WORK = frozenset({"am", "cherry-pick", "merge", "revert", "stash"})
_DISCARDS = frozenset({"checkout", "clean", "reset", "restore"})


class _Sighting(NamedTuple):
    version: str
    written_at: float
    # The call that named the file, if this is how it left it.
    left_by: Call | None = None


def update(session: Session, look: bool) -> Record:
    record = Record(session.state.log)
    if record.log is None:
        return record
    entries = _read(record)
    if _note_late_results(session, record):
        entries += _read(record)
    if not (entries or look):
        return record

    trees = _trees(session.repo, record, look)
    while trees:
        tree, must_look = trees.popitem()
        submodules = _Attribution(session, record, tree, must_look).run()
        trees |= dict.fromkeys(submodules, True)
    # A call that was declined or cut short has no result, and the next prompt shows that.
    has_request = any(entry["kind"] == "request" for entry in entries)
    record.calls = [call for call in record.calls if call.end is None and not has_request]
    waiting = {call.id for call in record.calls}
    for id, entry in list(record.running.items()):
        if entry["kind"] == "call" and id not in waiting:
            del record.running[id]
    record.save()
    return record


def _read(record: Record) -> list[Entry]:
    entries, record.offset = record.log.read(record.offset) if record.log else ([], 0)
    for entry in entries:
        _take(record, entry)
    return entries


def _note_late_results(session: Session, record: Record) -> bool:
    """A command that was left running has no hook at its end, but the transcript may tell."""
    has_found = False
    for id, entry in list(record.running.items())[-_MAX_RUNNING:]:
        if status := session.host.late_status(session.event, id):
            described = {key: entry[key] for key in entry.keys() - {"kind", "time", "subagent"}}
            session.state.add("result", **described | {"status": status, "output": "", "files": {}})
            has_found = True
    return has_found


def _take(record: Record, entry: Entry) -> None:
    kind = entry["kind"]
    if kind == "request":
        record.turn += 1
        record.request = entry["text"] or record.request
    elif kind == "call" and "id" in entry:
        record.calls.append(_call(entry, entry["time"], entry["files"]))
        if entry["command"] and entry["writes"]:
            record.running[entry["id"]] = entry
    elif kind == "result":
        _take_result(record, entry)
    if kind in ("request", "call", "result") or not record.time:
        record.time = entry["time"]


def _call(entry: Entry, start: float, before: dict[str, tuple[str, float]]) -> Call:
    what = entry["command"], entry["folders"], entry["writes"], entry["moves"]
    return Call(entry["id"], start, None, *what, before, after={}, later_writes=[])


def _take_result(record: Record, entry: Entry) -> None:
    begun = [call for call in record.calls if call.id == entry["id"] and call.end is None]
    if begun:
        record.calls.remove(begun[-1])
    earlier = record.running.pop(entry["id"], {})
    call = begun[-1] if begun else _call(entry, earlier.get("start", record.time), {})
    later_writes = [run["writes_after"] for run in entry["runs"]]
    call = call._replace(end=entry["time"], after=entry["files"], later_writes=later_writes)
    record.calls.append(call)
    if entry["status"] == "started" and entry["runs"]:
        record.running[call.id] = entry | {"start": call.start}
    for number, run in enumerate(entry["runs"]):
        outcome = _outcome(run, entry["status"])
        record.last_outcome[run["need"]] = outcome
        if outcome in ("passed", "failed"):
            record.ran.setdefault(run["need"], {})[run["folder"]] = (call.run_time(number), outcome)


def _outcome(run: Entry, status: str) -> Outcome:
    if status in ("started", "interrupted") or run["status"] == "background":
        return "unfinished"
    if status == "failed":
        return "failed" if run["explains_failure"] else "unknown"
    # Where the host does not say how a command ended, one that finished counts.
    return "passed" if run["status"] == "shown" else "hidden"


def _trees(repo: RepoPaths, record: Record, look: bool) -> dict[RepoPaths, bool]:
    """The working trees that the calls reached, and whether git must be asked about each."""
    reached = {repo.root: look}
    for call in record.calls:
        is_open_ended = bool(call.end and (call.writes or call.moves))
        for path in [repo.root, *call.folders, *call.before, *call.after]:
            reached[path] = reached.get(path, False) or is_open_ended
    for root in list(record.trees):
        if os.path.isdir(root):
            # Once the agent has worked in a tree, any of its commands may write there.
            reached[root] = reached.get(root, False) or reached[repo.root]
        else:
            del record.trees[root]
            record.files = {
                p: f for p, f in record.files.items() if not p.startswith(root + os.sep)
            }
    found: dict[RepoPaths, bool] = {}
    for path, must_look in reached.items():
        if places.tree_of(repo, path):
            tree = next(places.trees_around(path))
            found[tree] = found.get(tree, False) or must_look
    return found


class _Attribution:
    """Adds the agent's changes in one working tree to the record."""

    def __init__(self, session: Session, record: Record, tree: RepoPaths, look: bool) -> None:
        self.session, self.record, self.tree = session, record, tree
        self.started = time.time()
        first_call = min((call.start for call in record.calls), default=self.started)
        self.previous = record.trees.get(tree.root) or Tree(first_call, None, None, {}, False)
        self.survey = Survey(tree, self.previous, look)
        self.sightings = self._named()
        self._written_by_others: set[tuple[str, str]] | None = None

    def run(self) -> list[RepoPaths]:
        """Returns the submodules that have changes, which need the same."""
        self._sight_candidates()
        changes = []
        for path, seen in self.sightings.items():
            first = _Sighting(self.previous.dirty.get(path, _AT_BASE), 0)
            for old, new in pairwise([first, *seen]):
                owner = self._owner(path, new) if old.version != new.version else None
                if owner:
                    changes.append((path, old.version, new, *owner))
        if changes:
            self._add(changes)
        self.record.trees[self.tree.root] = self._now()
        return self.survey.submodules

    def _named(self) -> dict[str, list[_Sighting]]:
        timed = []
        for call in self.record.calls:
            if call.end is None:
                continue
            for path, (version, written_at) in call.before.items():
                timed.append((call.start, path, _Sighting(version, written_at)))
            for path, (version, written_at) in call.after.items():
                left_by = call if path in call.before else None
                timed.append((call.end, path, _Sighting(version, written_at, left_by)))
        for call in self.record.calls:
            # A command that was cut short has no result, but may have got as far as its files.
            if call.end is None and call.command:
                for path, (version, written_at) in call.before.items():
                    timed.append((call.start, path, _Sighting(version, written_at)))
                    timed.append((self.started, path, _Sighting(*self._sight(path))))
        found: dict[str, list[_Sighting]] = {}
        for _, path, sighting in sorted(timed, key=lambda each: each[0]):
            if next(places.trees_around(os.path.dirname(path)), None) == self.tree:
                found.setdefault(path, []).append(sighting)
        return found

    def _sight(self, path: str) -> tuple[str, float]:
        return texts.sighting(self.session.folder, path)

    def _sight_candidates(self) -> None:
        """Add how the files that git names are now. Past a number, their content is not read."""
        copies = Counter[bool]()
        for path, written_at in self.survey.candidates():
            exists = os.path.lexists(path)
            unread = _Sighting(UNREAD if exists else ABSENT, written_at)
            is_own = self._owner(path, unread) is not None
            if not (is_own or path in self.survey.dirty):
                continue
            copies[is_own] += 1
            most = _MAX_OWN_COPIES if is_own else _MAX_OTHER_COPIES
            if copies[is_own] <= most or path in self.record.files:
                sighting = _Sighting(*self._sight(path))
            else:
                sighting = unread._replace(version=unread.version and f"{UNREAD}{written_at}")
            self.sightings.setdefault(path, []).append(sighting)

    def _owner(self, path: str, seen: _Sighting) -> tuple[Call, bool] | None:
        """The call during which a file came to be as it was seen, and whether that is sure."""
        if seen.left_by:
            return seen.left_by, True
        is_gone = seen.version == ABSENT
        # Neither a deletion nor the move of its folder leaves a time on the file itself.
        if is_gone or (self.previous.was_seen and seen.written_at < self.previous.time):
            for call in reversed(self.record.calls):
                if call.end and _removes(call, path, self.tree.root):
                    return call, True
        for call in reversed(self.record.calls):
            if not _is_during(call, seen.written_at):
                continue
            if call.end is None:
                if call.command and path in call.before:
                    return call, False
            elif path in call.after and path not in call.before:
                return call, True
            elif call.writes or call.moves:
                is_short = call.end - call.start < _LONG_SECONDS
                is_alone = is_short and self.previous.was_seen and (call.moves or not is_gone)
                return call, bool(is_alone) or os.path.basename(path) in call.command
        return None

    def _add(self, changes: list[tuple[str, str, _Sighting, Call, bool]]) -> None:
        paths = list(dict.fromkeys(change[0] for change in changes))
        at_base = self.survey.base_versions(self.session.folder, paths, _MAX_OWN_COPIES)
        ignored = self.survey.ignored([path for path in paths if path not in self.record.files])
        for path, before, seen, call, is_sure in changes:
            after = seen.version
            if before == _AT_BASE:
                before = at_base[path]
            file = self.record.files.get(path) or File([(0, before)], path in ignored)
            is_replaced = call.moves and not call.writes
            if path in self.survey.brought and (after == at_base[path] or is_replaced):
                self._note_brought(path, file, after, call)
                continue
            if before == after or not self._is_own(path, file, seen, call):
                continue
            file = file.with_version(before, after, call.change_time(path), is_sure)
            is_restored = call.moves and (not call.writes or after == at_base[path])
            if call.moves and file.edits and file.edits[-1][1] == after:
                is_restored = True
            self.record.files[path] = file if is_restored else file.with_edit(before, after)

    def _is_own(self, path: str, file: File, seen: _Sighting, call: Call) -> bool:
        if not call.moves:
            return seen.left_by is not None or (path, seen.version) not in self._others()
        if path in self.record.files and file.has_been(seen.version):
            return True
        if self.survey.is_merging or not _BRINGS_WORK.isdisjoint(call.moves):
            return False
        return call.writes or not _DISCARDS.isdisjoint(call.moves)

    def _note_brought(self, path: str, file: File, version: str, call: Call) -> None:
        """Git has replaced a file. That matters only if the agent had changed it."""
        if path not in self.record.files:
            return
        left = self.previous.branch if self.previous.branch != self.survey.branch else None
        if version == file.version:
            file = file._replace(left_on=None)
        elif left:
            file = file._replace(left_on=file.left_on or (left, file.version))
        elif file.has_been(version):
            file = file.with_version(file.version, version, call.change_time(path), True)
        self.record.files[path] = file

    def _others(self) -> set[tuple[str, str]]:
        """The files, with their versions, that other sessions' editing tools wrote meanwhile."""
        if self._written_by_others is None:
            self._written_by_others = set()
            since = self.previous.time
            for entry in session_log.recent_in_others(self.session.folder, self.session.id, since):
                if entry["kind"] == "result" and entry["edited"]:
                    for path, (version, _) in entry["files"].items():
                        self._written_by_others.add((path, version))
        return self._written_by_others

    def _now(self) -> Tree:
        known = self.previous.dirty | {
            path: seen[-1].version for path, seen in self.sightings.items()
        }
        if not self.survey.has_looked:
            return self.previous._replace(dirty=known)
        dirty = {path: known.get(path, UNREAD) for path in self.survey.dirty}
        return Tree(self.started, self.survey.head, self.survey.branch, dirty)


def _is_during(call: Call, written_at: float) -> bool:
    # Some file systems keep only whole seconds.
    start = int(call.start) if written_at % 1 == 0 else call.start - CLOCK_SLACK
    return start <= written_at <= (call.end or written_at)


def _removes(call: Call, path: str, root: str) -> bool:
    """Whether a command removes or moves something, and names the file or a folder above it."""
    if not (call.writes and re.search(_REMOVES, call.command)):
        return False
    words = set(re.findall(r"[^\s/'\";&|()]+", call.command))
    return not words.isdisjoint(places.inside(root, path).split("/"))
