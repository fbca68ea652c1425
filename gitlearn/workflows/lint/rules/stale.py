"""The lint rule for entries about files that existed and are gone."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timezone
from functools import cached_property
from typing import NamedTuple

from gitlearn.adapters.git import log, objects, refs, worktree
from gitlearn.core import scopes
from gitlearn.core.fileformat.grammar import parse_bytes
from gitlearn.core.findings import Finding
from gitlearn.core.model import Learning
from gitlearn.stores.learnings import history
from gitlearn.stores.workspace import Workspace
from gitlearn.workflows.lint.rules import symbols
from gitlearn.workflows.lint.subject import Rule, Subject, finding

_WORD = re.compile(r"[\w@+./-]+")


class Gone(NamedTuple):
    name: str
    is_scope: bool
    moved_to: str | None

    def __str__(self) -> str:
        what = f"its scope {self.name}" if self.is_scope else f"{self.name}, which it names,"
        return f"{what} is now {self.moved_to}" if self.moved_to else f"{what} no longer exists"


def stale(subject: Subject) -> Iterator[Finding]:
    files = Files(subject.ws, staged=subject.staged)
    for entry in subject.focused:
        if not entry.active:
            continue
        for gone in files.gone_from(entry):
            advice = "run `gitlearn lint --fix`" if gone.moved_to else "update or retire it"
            yield finding("stale", "warning", entry, f"{gone}: {advice}")
    own = [entry for entry in subject.focused if entry.active and not entry.shared_from]
    for entry, name in symbols.gone(subject.ws, own, subject.staged):
        message = f"`{name}`, which it names, no longer exists: update or retire it"
        yield finding("stale", "warning", entry, message)


def following_renames(entry: Learning, gone: list[Gone]) -> Learning:
    scoped = {item.name: item.moved_to for item in gone if item.moved_to and item.is_scope}
    named = {item.name: item.moved_to for item in gone if item.moved_to and not item.is_scope}

    def follow(found: re.Match[str]) -> str:
        name = _name(found[0])
        return found[0].replace(name, named[name], 1) if name in named else found[0]

    return replace(
        entry,
        title=_WORD.sub(follow, entry.title),
        body=_WORD.sub(follow, entry.body),
        paths=[scoped.get(pattern, pattern) for pattern in entry.paths],
    )


def _name(word: str) -> str:
    return word.rstrip("./").removeprefix("./")


def _file_names(text: str) -> list[str]:
    """The words that have a slash, or a dot before their end."""
    words = _WORD.findall(text)
    return list(dict.fromkeys(_name(word) for word in words if "/" in word or "." in word[:-1]))


def _with_folders(paths: list[str]) -> set[str]:
    names = set(paths)
    for path in paths:
        folder = path.rpartition("/")[0]
        while folder and folder not in names:
            names.add(folder)
            folder = folder.rpartition("/")[0]
    return names


class Files:
    """The repository's files, now and in the past. Each is listed only when first needed."""

    def __init__(self, ws: Workspace, *, staged: bool = False, commit: str | None = None) -> None:
        self.ws, self.staged, self.commit = ws, staged, commit
        self._renames: dict[str | None, dict[str, str]] = {}
        self._scopes: dict[str, Gone | None] = {}

    @cached_property
    def present(self) -> list[str]:
        if self.commit:
            return list(objects.list_tree(self.ws.git, self.commit))
        if self.staged:
            return list(worktree.list_index(self.ws.git, [])[0])
        return worktree.list_files(self.ws.git)

    @cached_property
    def _ever_deleted(self) -> dict[str, str | None]:
        """Each path that was deleted, and by which commit, or None if that is uncommitted."""
        tip = self.commit or self.ws.head
        if tip is None:
            return {}
        lately = [] if self.commit else worktree.list_deleted(self.ws.git, staged=self.staged)
        return {**history.deleted_files(self.ws, tip), **dict.fromkeys(lately)}

    @cached_property
    def _suspect_names(self) -> set[str]:
        """A quick first test, which spares most runs from listing the files that are present."""
        return _with_folders(list(self._ever_deleted))

    @cached_property
    def deleted(self) -> dict[str, str | None]:
        present = set(self.present) if self._ever_deleted else set()
        return {path: commit for path, commit in self._ever_deleted.items() if path not in present}

    @cached_property
    def _gone_names(self) -> set[str]:
        return _with_folders(list(self.deleted)) - self._present_names

    @cached_property
    def _present_names(self) -> set[str]:
        return _with_folders(self.present)

    @cached_property
    def _present_by_last_part(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self._present_names:
            found[name.rpartition("/")[2]].append(name)
        return found

    @cached_property
    def paths(self) -> scopes.Paths:
        return scopes.Paths(self.present)

    @cached_property
    def _deleted_paths(self) -> scopes.Paths:
        return scopes.Paths(self.deleted)

    def ever_matched(self, patterns: list[str]) -> bool:
        return self.paths.any_within(patterns) or self._deleted_paths.any_within(patterns)

    def gone_from(self, entry: Learning) -> list[Gone]:
        """What a rule referred to when it was written, and now refers to nothing."""
        if entry.shared_from or not self._ever_deleted:
            return []
        scoped = [self._gone_scope(pattern) for pattern in entry.scope]
        if entry.folder:
            # Its own patterns are not these, so a rename is reported but not followed.
            scoped = [gone and gone._replace(moved_to=None) for gone in scoped]
        named = [self._gone_name(name) for name in _file_names(f"{entry.title} {entry.body}")]
        return [gone for gone in scoped + named if gone and self._went_later(gone, entry)]

    def _gone_name(self, name: str) -> Gone | None:
        if name not in self._suspect_names or name not in self._gone_names:
            return None
        moved = self._moved(name)
        # `go.mod` may have left the root, and still be what a rule means in another folder.
        alike = self._present_by_last_part.get(name.rpartition("/")[2], [])
        if any(path.endswith(f"/{name}") and path != moved for path in alike):
            return None
        # A file such as `.env` that was committed by mistake is gone from git, not from use.
        if worktree.is_ignored(self.ws.git, name):
            return None
        return Gone(name, False, moved)

    def _went_later(self, gone: Gone, entry: Learning) -> bool:
        """A rule written after a file went means what it says, as in "never recreate setup.py"."""
        pattern = gone.name if gone.is_scope else f"/{gone.name}"
        commits = {self.deleted[path] for path in self._deleted_paths.within([pattern])}
        return any(self._was_written_before(commit, entry, gone.name) for commit in commits)

    def _was_written_before(self, commit: str | None, entry: Learning, name: str) -> bool:
        if commit is None:
            return True
        git = self.ws.git
        data = objects.read_file(git, refs.resolve(git, f"{commit}^"), entry.file)
        for old in parse_bytes(data, entry.file).learnings:
            if old.id == entry.id:
                return name in old.scope or name in _file_names(f"{old.title} {old.body}")
        # It may have been waiting on a branch, or in another file.
        [deletion] = log.messages(git, "-1", commit, "--")
        day = datetime.fromtimestamp(deletion.time, timezone.utc).date().isoformat()
        return entry.date is not None and entry.date < day

    def _gone_scope(self, pattern: str) -> Gone | None:
        if pattern not in self._scopes:
            self._scopes[pattern] = self._examine_scope(pattern)
        return self._scopes[pattern]

    def _examine_scope(self, pattern: str) -> Gone | None:
        if not self._deleted_paths.any_within([pattern]) or self.paths.any_within([pattern]):
            return None
        fixed = re.split(r"[*?\[{]", pattern)[0]
        place = (fixed if fixed == pattern else fixed.rpartition("/")[0]).strip("/")
        moved = self._moved(place) if place else None
        return Gone(pattern, True, moved and pattern.replace(place, moved, 1))

    def _moved(self, name: str) -> str | None:
        """Where a file or a whole folder is now, if git can follow it."""
        if name in self.deleted:
            return self._follow(name)
        inside = [path for path in self.deleted if path.startswith(name + "/")][:20]
        # A folder has moved if all its files that can be followed kept their place inside it.
        folders = set()
        for path in inside:
            within, new = path.removeprefix(name), self._follow(path)
            if new and not new.endswith(within):
                return None
            if new:
                folders.add(new.removesuffix(within))
        return folders.pop() if len(folders) == 1 else None

    def _follow(self, path: str) -> str | None:
        for _ in range(10):
            commit = self.deleted[path]
            if commit not in self._renames:
                self._renames[commit] = log.renames(self.ws.git, commit)
            path = self._renames[commit].get(path, "")
            if path not in self.deleted:
                return path or None
        return None


RULES = [
    Rule(
        "stale",
        "An entry's scope, or a file, function or make target that it names, existed and is gone",
        stale,
        gates_accept=False,
    )
]
