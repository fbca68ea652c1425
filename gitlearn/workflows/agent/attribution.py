"""Telling the agent's changes to a working tree from everyone else's.

Each file has a series of sightings: when its tree was last looked at, before and after each call
that names it, and now. A change between two sightings is the agent's if the file was written during
one of its calls, unless git brought the new content or another session wrote it.
"""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.stores.local import session_log, texts
from gitlearn.stores.local.record import Call, File, Record, Tree
from gitlearn.stores.local.texts import ABSENT, UNREAD
from gitlearn.workflows.agent import places
from gitlearn.workflows.agent.session import Session
from gitlearn.workflows.agent.survey import CLOCK_SLACK, Survey

# During a command that takes longer, a person may have saved a file too.
_LONG_SECONDS = 5
# The most files that are copied at one look: of the agent's, and of other people's.
_MAX_OWN_COPIES = 500
_MAX_OTHER_COPIES = 100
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


class _Change(NamedTuple):
    path: str
    before: str
    seen: _Sighting
    call: Call
    is_sure: bool


class Attribution:
    """Adds the agent's changes in one working tree to the record."""

    def __init__(self, session: Session, record: Record, tree: RepoPaths, look: bool) -> None:
        self.session, self.record, self.tree = session, record, tree
        self.started = time.time()
        first_call = min((call.start for call in record.calls), default=self.started)
        self.previous = record.trees.get(tree.root) or Tree(first_call, None, None, {}, False)
        self.survey = Survey(tree, self.previous, look, has_calls=bool(record.calls))
        self.sightings = self._named()

    def run(self) -> list[RepoPaths]:
        """Returns the submodules that have changes, which need the same."""
        self._sight_candidates()
        changes = []
        for path, seen in self.sightings.items():
            first = _Sighting(self.previous.dirty.get(path, _AT_BASE), 0)
            for old, new in pairwise([first, *seen]):
                owner = self._owner(path, new) if old.version != new.version else None
                if owner:
                    changes.append(_Change(path, old.version, new, *owner))
        if changes:
            self._add(changes)
        self.record.trees[self.tree.root] = self._now()
        if self.previous.was_seen:
            for inner in self.survey.submodules:
                # One that has not been looked at had no changes when this tree last was.
                self.record.trees.setdefault(inner.root, Tree(self.previous.time, None, None, {}))
        return self.survey.submodules

    def _named(self) -> dict[str, list[_Sighting]]:
        timed = []
        for call in self.record.calls:
            # An edit with no result was declined. A command may have been cut short.
            if call.end is None and not call.command:
                continue
            for path, (version, written_at) in call.before.items():
                timed.append((call.start, path, _Sighting(version, written_at)))
                if call.end is None:
                    timed.append((self.started, path, self._sight(path)))
            for path, (version, written_at) in call.after.items():
                left_by = call if path in call.before else None
                timed.append((call.end or 0, path, _Sighting(version, written_at, left_by)))
        found: dict[str, list[_Sighting]] = {}
        for _, path, sighting in sorted(timed, key=lambda each: each[0]):
            if next(places.trees_around(os.path.dirname(path)), None) == self.tree:
                found.setdefault(path, []).append(sighting)
        return found

    def _sight(self, path: str) -> _Sighting:
        return _Sighting(*texts.sighting(self.session.folder, path))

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
                sighting = self._sight(path)
            elif exists:
                sighting = _Sighting(f"{UNREAD}{written_at}", written_at)
            else:
                sighting = unread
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

    def _add(self, changes: list[_Change]) -> None:
        survey = self.survey
        root = (places.tree_of(self.session.repo, self.tree.root) or self.tree).root
        paths = list(dict.fromkeys(change.path for change in changes))
        # Of a plain edit, both sides were copied, so git need not be asked.
        unclear = [c.path for c in changes if not c.seen.left_by or c.call.moves]
        unclear += [path for path in paths if path in survey.brought]
        at_base = survey.versions(self.session.folder, survey.base, unclear)
        ignored = survey.ignored([path for path in paths if path not in self.record.files])
        for change in changes:
            path, before, seen, call, is_sure = change
            after = seen.version
            only_moves = bool(call.moves) and not call.writes
            if path in survey.brought and (after == at_base[path] or only_moves):
                self._note_brought(path, after, call)
                continue
            if before == _AT_BASE:
                before = self._started_from(path, at_base[path], after)
            if before == after or not self._is_own(change):
                continue
            file = self.record.files.get(path) or File(root, [(0, before)], path in ignored)
            # What git puts back holds no new line of the agent's.
            is_restored = call.moves and (after == at_base[path] or file.has_been(after))
            file = file.with_version(before, after, call.change_time(path), is_sure)
            if not (only_moves or is_restored):
                file = file.with_edit(before, after)
            self.record.files[path] = file

    def _started_from(self, path: str, at_base: str, after: str) -> str:
        """If HEAD moved in the same call, the edit was to the file as it was before or after."""
        if path not in self.survey.brought:
            return at_base
        folder = self.session.folder
        earlier = self.survey.versions(folder, self.previous.head, [path])[path]

        def lines(version: str) -> set[str]:
            return set((texts.read(folder, version) or "").splitlines())

        return min(at_base, earlier, key=lambda version: len(lines(version) ^ lines(after)))

    def _is_own(self, change: _Change) -> bool:
        path, _, seen, call, _ = change
        if seen.left_by:
            return True
        if not call.moves:
            return (path, seen.version) not in self._written_by_others
        if path in self.record.files and self.record.files[path].has_been(seen.version):
            return True
        if self.survey.is_merging or not _BRINGS_WORK.isdisjoint(call.moves):
            return False
        return call.writes or not _DISCARDS.isdisjoint(call.moves)

    def _note_brought(self, path: str, version: str, call: Call) -> None:
        """Git has replaced a file. That matters only if the agent had changed it."""
        file = self.record.files.get(path)
        if file is None:
            return
        left = self.previous.branch if self.previous.branch != self.survey.branch else None
        if version == file.version:
            file = file._replace(left_on=None)
        elif left:
            file = file._replace(left_on=file.left_on or (left, file.version))
        elif file.has_been(version):
            file = file.with_version(file.version, version, call.change_time(path), True)
        self.record.files[path] = file

    @cached_property
    def _written_by_others(self) -> set[tuple[str, str]]:
        """The files, with their versions, that other sessions' calls named and changed."""
        session = self.session
        before = {}
        found = set()
        for entry in session_log.recent_in_others(session.folder, session.id, self.previous.time):
            for path, (version, _) in entry.get("files", {}).items():
                if entry["kind"] == "call":
                    before[entry["id"], path] = version
                elif before.get((entry["id"], path), version) != version:
                    found.add((path, version))
        return found

    def _now(self) -> Tree:
        known = dict(self.previous.dirty)
        for path, seen in self.sightings.items():
            known[path] = seen[-1].version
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
    if not call.writes:
        return False
    # A pipeline stays whole, as in `find build | xargs rm`.
    commands = re.split(r"&&|\|\||;|(?<![\\|])\n", call.command)
    removing = " ".join(command for command in commands if re.search(_REMOVES, command))
    # A variable may be set anywhere in the line, as in `for f in *.tmp; do rm $f; done`.
    if "$" in removing:
        removing = call.command
    parts = places.inside(root, path).split("/")
    for word in re.findall(r"[^\s'\";&|()]+", removing):
        named = [part for part in word.removeprefix(root).split("/") if part not in ("", ".", "..")]
        # The command may start in any folder, so its path is looked for anywhere in the file's.
        for start in range(len(parts) - len(named) + 1):
            if named and all(map(fnmatchcase, parts[start:], named)):
                return True
    return False
