"""The team's instruction files, such as AGENTS.md, as a commit or the working tree has them."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from gitlearn.adapters.git import objects, worktree
from gitlearn.adapters.git.runner import Git
from gitlearn.adapters.instructions import USUAL_PLACES
from gitlearn.adapters.rulefiles import discovery
from gitlearn.adapters.rulefiles.following import Files, Reached, follow
from gitlearn.adapters.rulefiles.passages import Passage, passages_in
from gitlearn.core.decoding import MAX_FILE_BYTES, decode
from gitlearn.core.errors import GitlearnError
from gitlearn.core.events import digest
from gitlearn.stores.workspace import Workspace

_LINK_MODE = "120000"
_MAX_LINK_HOPS = 8


class Instructions(NamedTuple):
    passages: list[Passage]
    # The real file behind each name: CLAUDE.md is often a link to AGENTS.md.
    real_paths: dict[str, str]
    # Why a file could not be read, by its name.
    unread: dict[str, str]
    # The files that hold records, such as a log's, rather than instructions.
    logs: list[str]
    # For a commit's files: a digest that changes whenever they do.
    key: str = ""


class CommitFiles:
    """The files of a commit, or of the index."""

    def __init__(self, git: Git, blobs: dict[str, objects.Blob]) -> None:
        self._git = git
        self.blobs = blobs
        self._contents: dict[str, bytes] = {}
        # The blob, or None, at each path that was looked at. The same blobs give the same result.
        self.consulted: dict[str, str | None] = {}

    def team_files(self) -> list[str]:
        paths = list(self.blobs)
        return discovery.team_files(paths + discovery.through_links(paths, self._target))

    def blob_at(self, path: str) -> str | None:
        blob = self.blobs.get(path)
        self.consulted[path] = blob and f"{blob.mode} {blob.id}"
        return self.consulted[path]

    def preload(self, paths: Iterable[str]) -> None:
        """One git process reads them all."""
        ids = {self.blobs[path].id for path in paths if path in self.blobs}
        self._contents |= objects.read_objects(self._git, ids - self._contents.keys())

    def _content(self, path: str) -> bytes:
        self.preload([path])
        return self._contents.get(self.blobs[path].id, b"")

    def _target(self, path: str) -> str | None:
        """Where a link leads, from the root. None for anything that is not a link."""
        if path not in self.blobs or self.blobs[path].mode != _LINK_MODE:
            return None
        self.blob_at(path)
        target = os.fsdecode(self._content(path))
        return posixpath.normpath(posixpath.join(posixpath.dirname(path), target))

    def resolve(self, path: str) -> str | None:
        real = path
        for _ in range(_MAX_LINK_HOPS):
            step = self._through_first_link(real)
            if step == real:
                is_file = self.blob_at(real) and self.blobs[real].mode in objects.FILE_MODES
                return real if is_file else None
            if step.startswith(("../", "/")):
                raise GitlearnError("path", f"{path} is a link that leads outside the repository.")
            real = step
        return None

    def _through_first_link(self, path: str) -> str:
        parts = path.split("/")
        for depth in range(1, len(parts) + 1):
            if target := self._target("/".join(parts[:depth])):
                return posixpath.normpath("/".join([target, *parts[depth:]]))
        return path

    def read(self, real: str) -> str:
        return decode(self._content(real), real)


class DiskFiles:
    """The working tree and, by their absolute paths, files outside it."""

    def __init__(self, git: Git, edited: dict[str, str] | None = None) -> None:
        """`edited` holds texts that are not written yet, by the real file's path."""
        self._git = git
        self._edited = edited or {}

    def team_files(self) -> list[str]:
        paths = [*worktree.list_files(self._git), *self._edited]
        return discovery.team_files(paths + discovery.through_links(paths, self._target))

    def usual_files(self) -> list[str]:
        """The rule files in the root's usual places, found without git, and so ignored ones too."""
        paths = []
        for name in USUAL_PLACES:
            place = os.path.join(self._git.root, name)
            if os.path.isfile(place):
                paths.append(name)
            for folder, _, files in os.walk(place):
                paths += [self._from_root(os.path.join(folder, file)) for file in files]
        return discovery.team_files(paths)

    def _target(self, path: str) -> str | None:
        place = os.path.join(self._git.root, path)
        return self._from_root(os.path.realpath(place)) if os.path.islink(place) else None

    def _from_root(self, place: str) -> str:
        return os.path.relpath(place, self._git.root).replace(os.sep, "/")

    def resolve(self, path: str) -> str | None:
        if os.path.isabs(path):
            return path if os.path.isfile(path) else None
        place = worktree.locate(self._git, path)
        real = self._from_root(place)
        return real if real in self._edited or os.path.isfile(place) else None

    def read(self, real: str) -> str:
        if real in self._edited:
            return self._edited[real]
        try:
            with open(os.path.join(self._git.root, real), "rb") as file:
                return decode(file.read(MAX_FILE_BYTES + 1), real)
        except OSError as error:
            raise GitlearnError("path", f"Cannot read {real} ({error.strerror}).") from None


def read(names: list[str], files: Files, *, imports: bool = True) -> Instructions:
    """One file that cannot be read does not hide the others."""
    return parsed(*follow(names, files, imports=imports))


def parsed(reached: list[Reached], errors: dict[str, GitlearnError]) -> Instructions:
    unread = {name: error.message for name, error in errors.items()}
    found: list[Passage] = []
    real_paths = {}
    for file in reached:
        try:
            found += passages_in(file)
        except GitlearnError as error:
            unread[file.path] = error.message
        real_paths.update(dict.fromkeys([file.path, *file.names], file.path))
    logs = sorted({passage.file for passage in found if not passage.is_instruction})
    return Instructions(found, real_paths, unread, logs)


def staged(git: Git) -> Instructions:
    files = CommitFiles(git, worktree.list_index(git, [])[0])
    names = files.team_files()
    files.preload(names)
    return read(names, files)


def on_disk(git: Git, edited: dict[str, str] | None = None) -> Instructions:
    files = DiskFiles(git, edited)
    return read(files.team_files(), files)


def for_whole_repository(ws: Workspace) -> Instructions:
    """At least the files that hold everywhere, from where settings are trusted. It is quick."""
    if not ws.trust.local:
        return at(ws, ws.trust.commit)
    files = DiskFiles(ws.git)
    reached, errors = follow(files.usual_files(), files)
    if not reached:
        return parsed([], errors)
    key = digest(repr(reached))
    return _loaded(ws.db.memo("root-instructions", key, lambda: parsed(reached, errors)))


def at(ws: Workspace, commit: str | None) -> Instructions:
    """They are parsed again only when one of the files that they came from has changed."""
    _, stored = ws.db.recall("instructions")
    if not stored or stored["commit"] != commit:
        files = CommitFiles(ws.git, objects.list_tree(ws.git, commit))
        names = files.team_files()
        if not stored or stored["key"] != _key(names, files, stored["consulted"]):
            files.preload(names)
            found = read(names, files)
            consulted = sorted(files.consulted)
            stored = {"found": found, "consulted": consulted, "key": _key(names, files, consulted)}
        stored["commit"] = commit
        ws.db.remember("instructions", stored["key"], stored)
    return _loaded(stored["found"])._replace(key=stored["key"])


def _loaded(stored: list[Any]) -> Instructions:
    rows, *rest = stored
    return Instructions([Passage(*row) for row in rows], *rest)


def _key(names: list[str], files: CommitFiles, consulted: list[str]) -> str:
    return digest(json.dumps([names, [files.blob_at(path) for path in consulted]]))


def is_place(name: str) -> bool:
    return bool(re.fullmatch(r".+:\d+", name))


def passage_at(ws: Workspace, place: str) -> Passage:
    """The passage that starts at a `FILE:LINE` of the trusted commit."""
    for passage in at(ws, ws.trust.commit).passages:
        if passage.id == place:
            return passage
    message = f"No rule starts at {place}: give the place or the id that gitlearn named."
    raise GitlearnError("unknown-id", message)
