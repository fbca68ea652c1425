"""Which files differ from a commit, and their text on each side."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from gitlearn.adapters.git import objects
from gitlearn.adapters.git.runner import Git
from gitlearn.core.decoding import MAX_FILE_BYTES

_FILES_AT_ONCE = 200
_SMALL_BYTES = 2**20
_OPTIONS = ("-r", "-z", "-M", "--ignore-submodules")


class Changed(NamedTuple):
    path: str
    # Differs from `path` if the file was renamed.
    old_path: str
    # Blob ids. `old` is None for a new file, and `new` for one that is to be read from the disk.
    old: str | None
    new: str | None
    deleted: bool = False


def _records(fields: list[str]) -> Iterator[Changed]:
    remaining = iter(fields)
    for head in remaining:
        _, mode, old, new, status = head.split(" ")
        old_path = next(remaining)
        path = next(remaining) if status[0] == "R" else old_path
        old_id, new_id = (id if id.strip("0") else None for id in (old, new))
        yield Changed(path, old_path, old_id, new_id, deleted=mode not in objects.FILE_MODES)


def _paths(git: Git, *args: str) -> list[str]:
    """Decoded as the file system does, so that a name which is not UTF-8 can still be opened."""
    return os.fsdecode(git.run(*args)).split("\0")[:-1]


def being_merged(git: Git) -> list[str]:
    """The commits that a merge in progress brings in."""
    # A clean merge runs its hooks before it writes MERGE_HEAD, and names them in the environment.
    named = [name.removeprefix("GITHEAD_") for name in git.env if name.startswith("GITHEAD_")]
    try:
        with open(os.path.join(git.git_dir, "MERGE_HEAD"), encoding="ascii") as file:
            return file.read().split()
    except FileNotFoundError:
        return [name.lower() for name in named]


def _or_empty(git: Git, commit: str | None) -> str:
    return commit or git.text("hash-object", "-t", "tree", "--stdin")


def since(git: Git, commit: str | None, *, staged: bool = False) -> list[Changed]:
    """From a commit to the index or else to the working tree, new files included."""
    # Unlike `diff-index`, `diff` passes over a file that was only touched.
    options: tuple[str, ...] = (
        "--raw",
        "--no-abbrev",
        "--no-relative",
        *_OPTIONS,
    )
    if staged:
        options += ("--cached",)
    args = ("-c", "diff.autoRefreshIndex=true", "diff", *options, _or_empty(git, commit), "--")
    files = list(_records(_paths(git, *args)))
    if staged:
        return files
    # Looking for renames, git may name a blob that it has not stored.
    files = [file._replace(new=None) for file in files]
    # A file that was moved without git keeps its old lines.
    moved = {file.path.rpartition("/")[2]: file.old for file in files if file.deleted and file.old}
    new = _paths(git, "ls-files", "--others", "--exclude-standard", "-z")
    sources = {path: moved.get(path.rpartition("/")[2]) for path in new}
    unclaimed = set(moved.values()) - set(sources.values())
    sources |= _renamed(git, [path for path in new if not sources[path]], sorted(unclaimed))
    old_paths = {file.old: file.path for file in files if file.deleted and file.old}
    for path, source in sources.items():
        files.append(Changed(path, old_paths[source] if source else path, source, None))
    return files


def _renamed(git: Git, paths: list[str], deleted: list[str]) -> dict[str, str]:
    """For each new file that has half of a deleted blob's lines, that blob."""
    if not (paths and deleted) or max(len(paths), len(deleted)) > _FILES_AT_ONCE:
        return {}
    blobs = objects.read_objects(git, objects.at_most(git, deleted, _SMALL_BYTES))
    old = {id: set(data.splitlines()) for id, data in blobs.items()}
    found = {}
    for path in paths:
        lines = set((_on_disk(git, path, _SMALL_BYTES) or b"").splitlines())
        shared, id = max(((len(lines & its), id) for id, its in old.items()), default=(0, ""))
        if shared and 2 * shared >= len(old[id]):
            found[path] = id
    return found


def too_large(git: Git, files: list[Changed]) -> list[str]:
    places = {file.path: os.path.join(git.root, file.path) for file in files}
    present = (path for path, place in places.items() if os.path.isfile(place))
    return [path for path in present if os.path.getsize(places[path]) > MAX_FILE_BYTES]


def recent_commits(git: Git, limit: int) -> list[tuple[str, list[Changed]]]:
    """The newest commits on HEAD that are no merges, each with what it changed."""
    listed = git.run("rev-list", f"-{limit}", "--no-merges", "HEAD", "--", ok=(0, 128))
    output = git.run("diff-tree", "--stdin", "--root", "--always", *_OPTIONS, input=listed)
    commits = listed.decode().split()
    groups: dict[str, list[str]] = {commit: [] for commit in commits}
    current: list[str] = []
    for field in output.decode("utf-8", "replace").split("\0")[:-1]:
        if field in groups:
            current = groups[field]
        else:
            current.append(field)
    return [(commit, list(_records(fields))) for commit, fields in groups.items()]


def both_sides(git: Git, files: list[Changed]) -> Iterator[tuple[Changed, str | None, str | None]]:
    """Each text file before and after. None is the side on which it does not exist."""
    for start in range(0, len(files), _FILES_AT_ONCE):
        batch = files[start : start + _FILES_AT_ONCE]
        ids = [id for file in batch for id in (file.old, file.new) if id]
        blobs = objects.read_objects(git, objects.at_most(git, ids, MAX_FILE_BYTES))
        for file in batch:
            before, after = blobs.get(file.old or ""), None
            if not file.deleted:
                after = blobs.get(file.new) if file.new else _on_disk(git, file.path)
            latest = before if file.deleted else after
            if latest is not None and b"\0" not in latest[:8000]:
                yield file, _decoded(before), _decoded(after)


def _decoded(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="replace")


def _on_disk(git: Git, path: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
    place = os.path.join(git.root, path)
    if os.path.islink(place) or not os.path.isfile(place) or os.path.getsize(place) > limit:
        return None
    with open(place, "rb") as file:
        return file.read()
