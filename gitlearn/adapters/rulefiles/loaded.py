"""The instruction files that a host has in its context, read from the disk as the host does."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from fnmatch import fnmatch
from glob import escape, glob
from typing import NamedTuple

from gitlearn.adapters.hosts.loading import Loads, RuleFolder
from gitlearn.adapters.instructions import imports_of
from gitlearn.adapters.rulefiles import front_matter
from gitlearn.core import scopes
from gitlearn.core.errors import GitlearnError
from gitlearn.core.markdown import split_lines


class LoadedFile(NamedTuple):
    # Behind any links, from the repository's root.
    path: str
    # As much of it as the host reads.
    text: str
    # The paths at which the host loads it. With none, it is there from the start.
    scope: list[str]


class Finder:
    def __init__(self, loads: Loads, root: str, start: str) -> None:
        """`start` is the folder in which the host was started."""
        self._loads, self._root, self._start = loads, root, os.path.realpath(start)
        # Each path that was looked at, whether or not it is there. They decide the result.
        self.consulted = set(loads.settings)

    def files(self, known_paths: Iterable[str]) -> list[LoadedFile]:
        """`known_paths` are the repository's markdown files, among which nested ones are sought."""
        loads = self._loads
        folders = self._folders_above()
        names = loads.names
        present = {path for folder in folders for path in self._present(folder, names)}
        if not present - {os.path.normpath(loads.personal_file)}:
            names = [*names, *loads.fallback]
        paths = [path for folder in folders for path in self._present(folder, names)]
        for pattern in loads.at_root:
            paths += self._matching(pattern)
        found = self._within_total(self._with_imports(paths, []))
        for rule_folder in loads.rule_folders:
            found += self._rule_files(rule_folder)
        if loads.nested != "never":
            found += self._nested(names, known_paths)
        return found

    def _folders_above(self) -> list[str]:
        """From the outermost to the one where the host starts."""
        folders = [self._start]
        while folders[0] != os.path.dirname(folders[0]):
            if folders[0] == self._root and not self._loads.above_root:
                break
            folders.insert(0, os.path.dirname(folders[0]))
        return folders

    def _present(self, folder: str, names: Sequence[str]) -> list[str]:
        paths = [os.path.normpath(os.path.join(folder, name)) for name in names]
        self.consulted.update(paths)
        present = [path for path in paths if os.path.isfile(path)]
        return present[:1] if self._loads.first_only else present

    def _matching(self, pattern: str) -> list[str]:
        """A folder's stamp changes when a file is added to it, so folders are consulted too."""
        fixed = os.path.join(self._root, pattern.partition("*")[0])
        paths = sorted(glob(os.path.join(escape(self._root), pattern), recursive=True))
        self.consulted.add(os.path.dirname(fixed) if "*" in pattern else fixed)
        if "*" in pattern:
            self.consulted.update(map(os.path.dirname, paths))
        return paths

    def _nested(self, names: Sequence[str], known_paths: Iterable[str]) -> list[LoadedFile]:
        folders = set()
        for path in known_paths:
            for name in names:
                if path.endswith(f"/{name}"):
                    folders.add(path.removesuffix(name))
        found = []
        for folder in sorted(folders):
            place = os.path.normpath(os.path.join(self._root, folder))
            if place != self._start and _is_inside(place, self._start):
                found += self._with_imports(self._present(place, names), scopes.under(folder, []))
        return found

    def _rule_files(self, folder: RuleFolder) -> list[LoadedFile]:
        found = []
        for path in self._matching(f"{folder.path}/**/*{folder.suffix}"):
            name = self._from_root(path)
            try:
                fields, _ = front_matter.split_fields(name, split_lines(self._read(path)))
                scope = front_matter.paths(name, fields)
            except GitlearnError:
                continue
            is_marked = fields.get("alwaysApply") is True or any(
                fields.get(key) for key in ("applyTo", "globs")
            )
            if folder.loads_scoped if scope else (is_marked or folder.loads_unmarked):
                found += self._with_imports([path], scope)
        return found

    def _with_imports(self, paths: list[str], scope: list[str]) -> list[LoadedFile]:
        found: dict[str, LoadedFile] = {}
        for depth in range(self._loads.import_depth + 1):
            imported = []
            for path in paths:
                real = os.path.realpath(path)
                if real in found or not self._may_load(path, is_imported=depth > 0):
                    continue
                text = self._read(path)
                found[real] = LoadedFile(self._from_root(real), text, scope)
                if os.path.basename(path) not in self._loads.no_imports_in:
                    names = imports_of(found[real].path, text)
                    imported += [os.path.join(self._root, name) for name in names]
            paths = imported
        return [file for file in found.values() if file.text]

    def _may_load(self, path: str, *, is_imported: bool) -> bool:
        if any(fnmatch(path, pattern) for pattern in self._loads.excluded):
            return False
        limit = self._start if self._loads.asks_for_outside else self._root
        return not is_imported or _is_inside(os.path.realpath(path), limit)

    def _read(self, path: str) -> str:
        self.consulted.add(path)
        try:
            if not os.path.isfile(path) or os.path.getsize(path) > self._loads.file_bytes:
                return ""
            with open(path, encoding="utf-8-sig", errors="replace", newline="") as file:
                return file.read()
        except OSError:
            return ""

    def _within_total(self, files: list[LoadedFile]) -> list[LoadedFile]:
        left = self._loads.total_bytes
        if left is None:
            return files
        kept: list[LoadedFile] = []
        for file in files:
            data = file.text.encode()
            if len(data) > left:
                # A line that is cut short may say something else, so it does not count.
                whole_lines = data[:left].rpartition(b"\n")[0]
                return [*kept, file._replace(text=whole_lines.decode())]
            kept.append(file)
            left -= len(data)
        return kept

    def _from_root(self, path: str) -> str:
        return os.path.relpath(path, self._root).replace(os.sep, "/")


def _is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)
