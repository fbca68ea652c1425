"""Reading the working tree and the index, and writing single files safely."""

from __future__ import annotations

import os
from collections.abc import Callable

from gitlearn.adapters.files import replace_file
from gitlearn.adapters.git.objects import Blob, pathspecs, read_objects
from gitlearn.adapters.git.runner import Git, split_fields
from gitlearn.core.decoding import MAX_FILE_BYTES
from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import safe_path


def locate(git: Git, path: str) -> str:
    """Where a repository-relative path is on disk. No link may lead it out of the repository."""
    real = os.path.realpath(os.path.join(git.root, safe_path(path)))
    try:
        safe_path(os.path.relpath(real, git.root).replace(os.sep, "/"))
    except (GitlearnError, ValueError):
        message = f"{path} is a link that leads outside the repository: make it a real file."
        raise GitlearnError("path", message) from None
    return real


def relative(git: Git, path: str) -> str:
    """A path as typed where gitlearn was started, from the repository's root. The root is ''."""
    folder, name = os.path.split(os.path.normpath(os.path.join(git.start, path)))
    inside = os.path.relpath(os.path.join(os.path.realpath(folder), name), git.root)
    if inside == ".":
        return ""
    try:
        return safe_path(inside.replace(os.sep, "/"))
    except GitlearnError:
        message = f"{path} is outside the repository: use a path inside it."
        raise GitlearnError("path", message) from None


def file_or_folder(git: Git, path: str) -> str:
    """Like `relative`, with a trailing slash for a folder."""
    inside = relative(git, path)
    is_folder = path.endswith("/") or os.path.isdir(os.path.join(git.root, inside))
    return inside + "/" if is_folder and inside else inside


def read(git: Git, path: str) -> bytes | None:
    try:
        with open(locate(git, path), "rb") as file:
            return file.read(MAX_FILE_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def as_committed(git: Git, paths: list[str]) -> dict[str, bytes]:
    """Working files as git would store them, which under autocrlf is not as they are on disk."""
    present = [path for path in paths if read(git, path) is not None]
    ids = [git.text("hash-object", "-w", "--", path) for path in present]
    contents = read_objects(git, ids)
    return {path: contents[id] for path, id in zip(present, ids, strict=True)}


def write(git: Git, path: str, data: bytes | None) -> None:
    """Replace or remove a working file atomically."""
    target = locate(git, path)
    if data is not None:
        replace_file(target, data)
    elif os.path.lexists(target):
        os.remove(target)
        folder = os.path.dirname(target)
        while folder not in (git.root, git.start) and not os.listdir(folder):
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def status(git: Git, specs: list[str], *, staged: bool = False) -> dict[str, str]:
    """The two-letter status of each path that differs from HEAD."""
    states = start_status(git, specs)()
    return {path: state for path, state in states.items() if not staged or state[0] not in " ?"}


def start_status(git: Git, specs: list[str]) -> Callable[[], dict[str, str]]:
    """Start git on `status`. The function that is returned waits for its answer."""
    options = ("--porcelain", "-z", "--no-renames", "--ignore-submodules", "--untracked-files=all")
    process = git.spawn("status", *options, *specs)
    return lambda: {row[3:]: row[:2] for row in split_fields(git.finish(process))}


def list_index(git: Git, paths: list[str]) -> tuple[dict[str, Blob], dict[str, str]]:
    """The staged files (all, for no paths), and each one's tag: S is sparse, M is unmerged."""
    blobs, tags = {}, {}
    for row in git.fields("ls-files", "--stage", "-t", "-z", *pathspecs(paths)):
        head, path = row.split("\t", 1)
        tags[path], mode, id, _ = head.split(" ")
        blobs[path] = Blob(mode, id)
    return blobs, tags


def list_deleted(git: Git, *, staged: bool) -> list[str]:
    """HEAD's files that are gone from the index or, unless `staged`, from the disk."""
    options = ("--name-only", "-z", "--diff-filter=D", *(["--cached"] if staged else []))
    return git.fields("diff-index", *options, "HEAD", "--")


def list_files(git: Git) -> list[str]:
    """Tracked and new files, without those that are ignored or deleted."""
    deleted = set(git.fields("ls-files", "--deleted", "-z"))
    listed = git.fields("ls-files", "--cached", "--others", "--exclude-standard", "-z")
    return [path for path in listed if path not in deleted]


def is_ignored(git: Git, path: str) -> bool:
    """Whether an ignore pattern matches the path, even if the file is tracked."""
    return bool(git.text("check-ignore", "--no-index", "--", path, ok=(0, 1, 128)))


def ignored(git: Git, paths: list[str]) -> list[str]:
    """Those of the paths that `git add` would pass over."""
    listed = b"".join(os.fsencode(f"./{path}") + b"\0" for path in paths)
    found = git.run("check-ignore", "--stdin", "-z", input=listed, ok=(0, 1, 128))
    return [path.removeprefix("./") for path in os.fsdecode(found).split("\0")[:-1]]


def exclude(git: Git, path: str) -> None:
    """Ignore a file in this clone, without touching .gitignore."""
    if not is_ignored(git, path):
        os.makedirs(os.path.join(git.common_dir, "info"), exist_ok=True)
        with open(os.path.join(git.common_dir, "info", "exclude"), "a", encoding="utf-8") as file:
            file.write(f"\n/{path}\n")


def merge_file(git: Git, ours: str, base: str, theirs: str) -> bool:
    """Merge line by line into the file `ours`, and say whether there was no conflict."""
    labels = ("-L", "ours", "-L", "base", "-L", "theirs")
    process = git.spawn("merge-file", *labels, ours, base, theirs)
    # Its exit status is the number of conflicts.
    git.finish(process, ok=tuple(range(128)))
    return process.returncode == 0
