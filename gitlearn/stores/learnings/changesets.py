"""The two primitives behind every workflow: what changed between commits, and replaying it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from gitlearn.adapters.git import objects, worktree
from gitlearn.adapters.git.objects import FileChange
from gitlearn.adapters.git.runner import Git
from gitlearn.core.fileformat.editing import apply_changes, changes_between
from gitlearn.core.fileformat.grammar import parse_bytes
from gitlearn.core.layout import safe_path
from gitlearn.core.model import Change, Learning
from gitlearn.stores.index.snapshot import Snapshot

Editor = Callable[[Mapping[str, bytes]], dict[str, bytes | None]]
# For each file that holds no entries but changes with them, a function from old to new.
Amendments = Mapping[str, Callable[[bytes | None], bytes | None]]


def entry_changes(git: Git, commits: list[list[FileChange]]) -> list[list[Change]]:
    """For each set of changed files, what happened to their entries."""
    blobs = []
    for file in chain.from_iterable(commits):
        blobs += [blob for blob in (file.old, file.new) if blob]
    contents = objects.read_objects(git, (b.id for b in blobs if b.mode in objects.FILE_MODES))

    def entries(blob: objects.Blob | None, path: str) -> list[Learning]:
        return parse_bytes(contents.get(blob.id), path).learnings if blob else []

    changes = []
    for files in commits:
        before, after = [], []
        for file in files:
            before += entries(file.old, file.path)
            after += entries(file.new, file.path)
        changes.append(changes_between(before, after))
    return changes


def snapshot_changes(old: Snapshot, new: Snapshot, *, moves: bool = False) -> list[Change]:
    """What changed among active entries. The index shares rows, so only those that differ load.

    With `moves`, an entry that went unchanged to another agent's collection is a change too.
    """
    before, after = _rows(old), _rows(new)
    gone, come = old.load(sorted(before - after)), new.load(sorted(after - before))
    changes = changes_between(gone, come)
    if moves:
        earlier = {entry.id: entry for entry in gone}
        for entry in {entry.id: entry for entry in come}.values():
            was = earlier.get(entry.id)
            if was is None or was != entry:
                continue
            if old.layout.location_of(was.file) != new.layout.location_of(entry.file):
                changes.append(Change(was, entry))
    return changes


def _rows(snapshot: Snapshot) -> set[int]:
    return {number for number, present in enumerate(snapshot.everything, 1) if present}


def relocated(changes: Iterable[Change], target: Snapshot) -> list[Change]:
    """Follow entries whose file has been renamed since the change was made."""
    moved = []
    for change in changes:
        present = target.get(change.id)
        if present and present.file != change.learning.file:
            before = change.before and replace(change.before, file=present.file)
            change = Change(before, change.after).amended(file=present.file)
        moved.append(change)
    return moved


def paths_of(changes: Iterable[Change]) -> list[str]:
    return list(dict.fromkeys(safe_path(change.learning.file) for change in changes))


def editor(changes: list[Change]) -> Editor:
    """A function from the files as they are to those that must change."""
    by_file: dict[str, list[Change]] = defaultdict(list)
    for change in changes:
        by_file[change.learning.file].append(change)

    def edit(files: Mapping[str, bytes]) -> dict[str, bytes | None]:
        new = {path: apply_changes(files.get(path), path, own) for path, own in by_file.items()}
        return {path: data for path, data in new.items() if data != files.get(path)}

    return edit


def editor_keeping(changes: list[Change], saved: Mapping[str, bytes]) -> Editor:
    """Like `editor`, but a file that ends up with a saved file's entries is that file exactly."""
    by_id = attrgetter("id")

    def edit(files: Mapping[str, bytes]) -> dict[str, bytes | None]:
        new = editor(changes)(files)
        for path in new.keys() & saved.keys():
            # A reviewer's edit, such as `distinct`, is written into the saved file too.
            own = [change for change in changes if change.learning.file == path]
            reviewed = apply_changes(saved[path], path, own)
            typed = parse_bytes(reviewed, path)
            is_clean = not any(problem.severity == "error" for problem in typed.problems)
            made = parse_bytes(new[path], path).learnings
            # In any order: an entry accepted meanwhile follows the hand edits only on disk.
            if is_clean and sorted(typed.learnings, key=by_id) == sorted(made, key=by_id):
                new[path] = reviewed
        return new

    return edit


def committed_files(git: Git, commit: str | None, changes: list[Change]) -> dict[str, bytes]:
    paths = paths_of(changes)
    return objects.read_files(git, objects.list_tree(git, commit, paths), paths)


def amending(edit: Editor, amendments: Amendments) -> Editor:
    def both(files: Mapping[str, bytes]) -> dict[str, bytes | None]:
        new = {path: amend(files.get(path)) for path, amend in amendments.items()}
        return edit(files) | {path: data for path, data in new.items() if data != files.get(path)}

    return both


def replay(
    git: Git, base: str | None, changes: list[Change], message: str, also: Amendments | None = None
) -> str | None:
    """A new commit on `base` that makes the changes, or None if they are there already."""
    present = committed_files(git, base, changes)
    present |= objects.read_files(git, objects.list_tree(git, base, list(also or {})), also or {})
    files = amending(editor(changes), also or {})(present)
    if not files:
        return None
    tree = objects.write_tree(git, base, objects.write_blobs(git, files))
    return objects.write_commit(git, tree, [base] if base else [], message)


def write_working_files(git: Git, changes: list[Change]) -> None:
    on_disk = {path: worktree.read(git, path) for path in paths_of(changes)}
    present = {path: data for path, data in on_disk.items() if data is not None}
    for path, data in editor(changes)(present).items():
        worktree.write(git, path, data)
