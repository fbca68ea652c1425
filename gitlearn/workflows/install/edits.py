"""Edits to a user's files and git config, worked out in full before any is made."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gitlearn.adapters.files import replace_file
from gitlearn.adapters.git import config as git_config
from gitlearn.adapters.git import worktree
from gitlearn.core.decoding import decode, encode_like
from gitlearn.core.errors import GitlearnError
from gitlearn.core.text import line_ending
from gitlearn.stores.workspace import Workspace


@dataclass(frozen=True)
class Edit:
    path: str
    # create, update or delete
    action: str
    before: str | None
    after: str | None


@dataclass
class Written:
    changes: list[Edit] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)


class Edits:
    """A path is from the repository's root or, for one outside the working tree, absolute."""

    def __init__(self, ws: Workspace | None) -> None:
        """With no repository, every path must be absolute."""
        self._ws = ws
        self._executable: set[str] = set()
        self._untracked: list[str] = []
        self.next_steps: list[str] = []
        self._files: dict[str, str | None] = {}
        self._config: dict[str, str | None] = {}

    @property
    def ws(self) -> Workspace:
        assert self._ws is not None
        return self._ws

    def note(self, message: str) -> None:
        if self._ws:
            self._ws.note(message)
        else:
            self.next_steps.append(message)

    def _place(self, path: str) -> str:
        # A person's settings are often a link into their dotfiles, which must stay one.
        return os.path.realpath(path) if os.path.isabs(path) else worktree.locate(self.ws.git, path)

    def exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self.ws.git.root, path))

    def _bytes_on_disk(self, path: str) -> bytes | None:
        place = self._place(path)
        if not os.path.isfile(place):
            return None
        with open(place, "rb") as file:
            return file.read()

    def _on_disk(self, path: str) -> str | None:
        data = self._bytes_on_disk(path)
        return None if data is None else decode(data, path)

    def read(self, path: str) -> str | None:
        return self._files[path] if path in self._files else self._on_disk(path)

    def put(self, path: str, text: str | None, *, executable: bool = False) -> None:
        self._files[path] = text
        if executable:
            self._executable.add(path)

    def keep_untracked(self, path: str) -> None:
        """Have git ignore a file in this clone alone."""
        self._untracked.append(path)

    def configure(self, key: str, value: str | None) -> None:
        self._config[key] = value

    def set_lines(self, path: str, lines: list[str], remove: bool) -> None:
        """Have, or not have, these lines in a file that holds one setting a line."""
        text = self.read(path) or ""
        newline = line_ending(text)
        present = text.splitlines(keepends=True)
        if remove:
            text = "".join(line for line in present if line.strip() not in lines)
        else:
            missing = [line for line in lines if line not in map(str.strip, present)]
            if missing and text and not text.endswith("\n"):
                text += newline
            text += "".join(line + newline for line in missing)
        if text != (self.read(path) or ""):
            self.put(path, text or None)

    def pending(self) -> list[Edit]:
        """The files that would differ from what is on disk."""
        edits = [_edit(path, self._on_disk(path), text) for path, text in self._files.items()]
        return [edit for edit in edits if edit]

    def finish(self, dry_run: bool) -> Written:
        files = self.pending()
        settings = (_edit(key, self._configured(key), value) for key, value in self._config.items())
        config = list(filter(None, settings))
        for edit in files:
            self._check_place(edit)
        if not dry_run:
            self._write_all(files)
            for edit in config:
                git_config.set_local(self.ws.git, edit.path, edit.after)
            for path in self._untracked:
                worktree.exclude(self.ws.git, path)
        self._note_ignored(files)
        named = [replace(edit, path=f"git config {edit.path}") for edit in config]
        return Written(files + named, list(dict.fromkeys(self.next_steps)))

    def _note_ignored(self, files: list[Edit]) -> None:
        written = [e.path for e in files if e.after is not None and not os.path.isabs(e.path)]
        shared = [path for path in written if path not in self._untracked]
        ignored = worktree.ignored(self.ws.git, shared) if shared else []
        for path in ignored:
            self.ws.note(
                f"{path} is ignored by git, so teammates will not get it: "
                f"run `git add --force {path}`, or have each of them run `gitlearn init`."
            )

    def _configured(self, key: str) -> str | None:
        """This repository's own value: a global one is not ours to change."""
        return git_config.local_value(self.ws.git, key)

    def _check_place(self, edit: Edit) -> None:
        place = self._place(edit.path)
        if os.path.isdir(place):
            problem = f"Cannot write {edit.path}, which is a folder"
            raise GitlearnError("path", problem, "move it, and run this again")
        folder = os.path.dirname(place)
        while not os.path.lexists(folder):
            folder = os.path.dirname(folder)
        if not os.path.isdir(folder):
            problem = f"Cannot write {edit.path}, because {os.path.basename(folder)} is a file"
            raise GitlearnError("path", problem, "move or delete it, and run this again")

    def _write_all(self, files: list[Edit]) -> None:
        """If one cannot be written, those before it are put back."""
        for number, edit in enumerate(files):
            try:
                self._write(edit)
            except OSError:
                for done in reversed(files[:number]):
                    with suppress(OSError):
                        self._write(replace(done, after=done.before))
                raise

    def _write(self, edit: Edit) -> None:
        data = None
        if edit.after is not None:
            data = encode_like(self._bytes_on_disk(edit.path), edit.after)
        if not os.path.isabs(edit.path):
            worktree.write(self.ws.git, edit.path, data)
        elif data is None:
            os.remove(edit.path)
        else:
            replace_file(self._place(edit.path), data)
            if edit.path in self._executable:
                os.chmod(edit.path, 0o755)


def _edit(path: str, before: str | None, after: str | None) -> Edit | None:
    if before == after:
        return None
    if before is None:
        return Edit(path, "create", before, after)
    return Edit(path, "delete" if after is None else "update", before, after)
