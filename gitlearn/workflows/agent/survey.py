"""What git says has changed in a working tree since it was last looked at."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property

from gitlearn.adapters.git import objects, refs, repo_paths, status, worktree
from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.adapters.git.runner import Git
from gitlearn.stores.local import texts
from gitlearn.stores.local.record import Tree
from gitlearn.workflows.agent import places

# Files are dated by a coarser clock than Python's, which may be this many seconds behind.
CLOCK_SLACK = 0.011
_MAX_READ = 500
# Accepting a rule is no work that calls for a step, and a large store would slow every look.
_RULES = ".gitlearn"


class Survey:
    """Its paths are absolute. Without `look`, it takes the tree to be as it was."""

    def __init__(self, tree: RepoPaths, previous: Tree, look: bool, has_calls: bool) -> None:
        self.tree, self.previous = tree, previous
        self.has_looked = look
        self.head, self.branch = previous.head, previous.branch
        self.dirty: dict[str, None] = {}
        self.submodules: list[RepoPaths] = []
        self.is_merging = False
        # HEAD without the commits that were just made here.
        self.base = previous.head if previous.was_seen else "HEAD"
        # The files that differ between the last HEAD and `base`, and between `base` and HEAD.
        self.brought: set[str] = set()
        self.committed: set[str] = set()
        if look:
            self._look(has_calls)

    @cached_property
    def _git(self) -> Git:
        return Git(self.tree.root, self.tree)

    def _look(self, has_calls: bool) -> None:
        previous = self.previous
        found = status.read(self._git, without=_RULES)
        self.head, self.branch = found.head, self.tree.branch()
        self.dirty = dict.fromkeys(map(self._absolute, found.dirty))
        self.is_merging = status.is_merging(self.tree.git_dir)
        for name in found.submodules:
            inner = repo_paths.find(self._absolute(name))
            if inner and inner != self.tree and not places.has_rules(inner):
                self.submodules.append(inner)

        self.base = found.head
        # With no call since the last look, whatever moved HEAD was not the agent.
        if not (found.head and has_calls) or found.head == previous.head:
            return
        self.base = status.before_commits(self._git, found.head, previous.time, previous.head)
        self.committed = self._between(self.base, found.head)
        if previous.head:
            self.brought = self._between(previous.head, self.base)

    def _between(self, old: str | None, new: str | None) -> set[str]:
        if old == new:
            return set()
        names = [change.path for change in objects.diff_trees(self._git, old, new)]
        return {self._absolute(name) for name in names if not name.startswith(f"{_RULES}/")}

    def _absolute(self, name: str) -> str:
        return os.path.join(self.tree.root, *name.split("/"))

    def candidates(self) -> Iterator[tuple[str, float]]:
        """The files whose content may have changed, each with the time that it was written."""
        if not self.has_looked:
            return
        known = self.previous.dirty
        for path in dict.fromkeys([*self.dirty, *known, *self.committed, *self.brought]):
            written_at = texts.written_at(path)
            is_old = written_at < self.previous.time - CLOCK_SLACK
            if not (os.path.isdir(path) or (is_old and path in known)):
                yield path, written_at

    def versions(self, folder: str, commit: str | None, paths: list[str]) -> dict[str, str]:
        """Each file's version in a commit."""
        if not paths:
            return {}
        names = {path: places.inside(self.tree.root, path) for path in paths}
        if commit == "HEAD":
            commit = refs.resolve(self._git, commit)
        blobs = objects.list_tree(self._git, commit, list(names.values()))
        ids = [blobs[name].id for name in names.values() if name in blobs][:_MAX_READ]
        contents = objects.read_objects(self._git, objects.at_most(self._git, ids, texts.MAX_BYTES))
        versions = {}
        for path, name in names.items():
            if name not in blobs:
                versions[path] = texts.ABSENT
            elif blobs[name].id in contents:
                versions[path] = texts.keep(folder, contents[blobs[name].id])
            else:
                versions[path] = texts.UNREAD
        return versions

    def ignored(self, paths: list[str]) -> set[str]:
        unknown = [path for path in paths if path not in self.dirty and path not in self.committed]
        names = [places.inside(self.tree.root, path) for path in unknown]
        return set(map(self._absolute, worktree.ignored(self._git, names))) if names else set()
