"""Committing to the current branch while keeping the user's staged and unstaged work."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from gitlearn.adapters.files import replace_file
from gitlearn.adapters.git import objects, refs, worktree
from gitlearn.adapters.git.objects import Blob
from gitlearn.adapters.git.runner import Git
from gitlearn.core.errors import GitlearnError

Files = Mapping[str, bytes | None]
# Takes the files that exist, and returns those that must change.
Editor = Callable[[Mapping[str, bytes]], Files]

_MARKER = b"gitlearn accept, pid "
_OPERATIONS = {"rebase-merge": "rebase", "rebase-apply": "rebase", "MERGE_HEAD": "merge"}
_PICKS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}


def writable_branch(git: Git) -> str:
    """The current branch, unless a commit made now could end up on no ref."""
    busy = [v for k, v in _OPERATIONS.items() if os.path.exists(os.path.join(git.git_dir, k))]
    busy += [operation for name, operation in _PICKS.items() if refs.resolve(git, name)]
    if busy:
        raise GitlearnError("busy", f"A {busy[0]} is in progress: finish or abort it, then accept.")
    if branch := refs.current_branch(git):
        return branch
    raise GitlearnError("detached", "HEAD is detached: run `git switch BRANCH`, then accept.")


def commit(
    git: Git, paths: list[str], edit: Editor, message: str, settle: Callable[[], None]
) -> str | None:
    """Apply `edit` separately to HEAD, the index and the working tree. None if HEAD had it all.

    The branch moves last. Any order that moves it sooner can, after a crash, leave an index that
    silently reverts the change in the user's next commit. The caller holds gitlearn's own lock.
    """
    with _index_lock(git):
        branch = writable_branch(git)
        head = refs.resolve(git, branch)
        staged, tags = worktree.list_index(git, paths)
        if unmerged := [path for path in paths if tags.get(path) == "M"]:
            raise GitlearnError("busy", f"{unmerged[0]} is unmerged: resolve it and `git add` it.")
        sparse = _outside_checkout(git, paths, tags)
        on_disk = {path: worktree.read(git, path) for path in paths}
        old = {path: data for path, data in on_disk.items() if data is not None}
        staged_files = objects.read_files(git, staged, paths)

        for_head = edit(objects.read_files(git, objects.list_tree(git, head, paths), paths))
        for_index = objects.write_blobs(git, edit(staged_files))
        absent = {p: data for p, data in staged_files.items() if p in sparse and p not in old}
        for_disk = {p: d for p, d in edit({**old, **absent}).items() if p in old or p not in sparse}
        new = None
        if for_head:
            tree = objects.write_tree(git, head, objects.write_blobs(git, for_head))
            new = objects.write_commit(git, tree, [head] if head else [], message)

        with _restoring(git, {path: old.get(path) for path in for_disk}):
            for path, data in for_disk.items():
                worktree.write(git, path, data)
            _update_index(git, for_index, staged, sparse)
            if new:
                refs.move(git, branch, new, head, "gitlearn: " + message.partition("\n")[0])
        settle()
        return new


def clear_stale_lock(git: Git) -> None:
    """The caller holds gitlearn's own lock, so an index lock with our marker is a dead one's."""
    lock = os.path.join(git.git_dir, "index.lock")
    with suppress(FileNotFoundError):
        with open(lock, "rb") as file:
            is_ours = file.read(len(_MARKER)) == _MARKER
        if is_ours:
            os.remove(lock)


@contextmanager
def _index_lock(git: Git) -> Iterator[None]:
    lock = os.path.join(git.git_dir, "index.lock")
    marked = os.path.join(git.git_dir, "gitlearn-lock")
    replace_file(marked, _MARKER + str(os.getpid()).encode())
    try:
        _create_from(marked, lock)
    except FileExistsError:
        raise GitlearnError(
            "locked",
            f"{lock} exists: wait for the other git command, "
            "or remove the file if none is running.",
        ) from None
    finally:
        os.remove(marked)
    try:
        yield
    finally:
        os.remove(lock)


def _create_from(source: str, target: str) -> None:
    try:
        # A link appears with its marker already in it, whenever the process is killed.
        os.link(source, target)
    except OSError:
        with open(source, "rb") as marked, open(target, "xb") as file:
            file.write(marked.read())


@contextmanager
def _restoring(git: Git, files: Files) -> Iterator[None]:
    """Put the working files and the index back if the write fails."""
    index, backup = (os.path.join(git.git_dir, name) for name in ("index", "gitlearn-backup"))
    had_index = os.path.exists(index)
    if had_index:
        shutil.copy2(index, backup)
    try:
        yield
    except (GitlearnError, OSError):
        if had_index:
            os.replace(backup, index)
        elif os.path.exists(index):
            os.remove(index)
        for path, data in files.items():
            if worktree.read(git, path) != data:
                worktree.write(git, path, data)
        raise
    finally:
        with suppress(FileNotFoundError):
            os.remove(backup)


def _update_index(
    git: Git, blobs: Mapping[str, str | None], staged: Mapping[str, Blob], sparse: set[str]
) -> None:
    if not blobs:
        return
    index = os.path.join(git.git_dir, "index")
    copy = os.path.join(git.git_dir, "gitlearn-index")
    for leftover in (copy, copy + ".lock"):
        with suppress(FileNotFoundError):
            os.remove(leftover)
    if os.path.exists(index):
        # The modification time must come along, or git would trust racily clean entries.
        shutil.copy2(index, copy)
    rows = [
        f"{staged[path].mode if path in staged else '100644'} {id}\t{path}\0"
        if id
        else f"0 {staged[path].id}\t{path}\0"
        for path, id in blobs.items()
    ]
    env = {"GIT_INDEX_FILE": copy}
    git.run("update-index", "-z", "--index-info", input="".join(rows).encode(), env=env)
    if skipped := "".join(f"{path}\0" for path, id in blobs.items() if id and path in sparse):
        git.run("update-index", "--skip-worktree", "-z", "--stdin", input=skipped.encode(), env=env)
    git.run("update-index", "-q", "--unmerged", "--refresh", env=env, ok=(0, 1))
    os.replace(copy, index)


def _outside_checkout(git: Git, paths: list[str], tags: Mapping[str, str]) -> set[str]:
    """The paths that a sparse checkout keeps off the disk."""
    outside = {path for path in paths if tags.get(path) == "S"}
    if git.flag("core.sparsecheckout") and git.flag("core.sparsecheckoutcone"):
        listed = git.text("-c", "core.quotePath=false", "sparse-checkout", "list")
        cones = [f"{line}/" for line in listed.split("\n") if line]
        for path in paths:
            folder = path[: path.rfind("/") + 1]
            inside = not folder or any(folder.startswith(c) or c.startswith(folder) for c in cones)
            if path not in tags and not inside:
                outside.add(path)
    return outside
