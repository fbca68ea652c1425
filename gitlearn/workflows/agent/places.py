"""Which repository a path belongs to. A file is judged by the rules of the one that holds it."""

from __future__ import annotations

import os
from collections.abc import Iterator

from gitlearn.adapters.git import repo_paths
from gitlearn.adapters.git.repo_paths import RepoPaths
from gitlearn.core.hook_event import HookEvent
from gitlearn.core.triggers.skim import skim
from gitlearn.stores.local.files import folder_in
from gitlearn.stores.local.session_log import SessionLog

_MAX_FOLDERS = 500


def home(event: HookEvent) -> RepoPaths | None:
    """The repository that a session is in."""
    found = repo_paths.find(event.directory)
    if found is None:
        return _project()
    if has_rules(found):
        return found
    # A session that steps into a submodule with no rules stays under those of its repository.
    outer = repo_paths.find(os.path.dirname(found.root))
    if outer and outer.common_dir != found.common_dir and has_log(outer, event):
        return outer
    return found


def others(event: HookEvent, home: RepoPaths | None, visited: list[str]) -> list[RepoPaths]:
    """The other repositories with rules that a tool call works in, or that a stop answers for."""
    found: list[RepoPaths | None] = []
    if event.kind in ("before-tool", "after-tool"):
        found = [ruled_by(folder) for folder in _folders_touched(event)]
    elif event.kind == "stop":
        # With no repository there is no log to say where it has been. It may be above some clones.
        roots = visited if home else _folders_in(event.directory)
        trees = [_project(), *map(repo_paths.find, roots)]
        found = [tree for tree in trees if tree and has_log(tree, event)]
    distinct = {tree.common_dir: tree for tree in found if tree}
    return [tree for tree in distinct.values() if not home or tree.common_dir != home.common_dir]


def _project() -> RepoPaths | None:
    """Where the session began. Claude Code's events follow its shell, which may have left."""
    folder = os.environ.get("CLAUDE_PROJECT_DIR")
    return repo_paths.find(folder) if folder else None


def _folders_touched(event: HookEvent) -> set[str]:
    start = start_of(event)
    line = skim(event.command or "")
    files = [absolute(event.directory, edit.path) for edit in event.edits]
    if line.writes:
        files += [absolute(start, path) for path in line.paths if os.path.dirname(path)]
    folders = {absolute(start, folder) for folder in line.folders}
    return {os.path.realpath(folder) for folder in folders | set(map(os.path.dirname, files))}


def _folders_in(directory: str) -> list[str]:
    try:
        return [entry.path for entry in os.scandir(directory) if entry.is_dir()][:_MAX_FOLDERS]
    except OSError:
        return []


def has_log(repo: RepoPaths, event: HookEvent) -> bool:
    return SessionLog(folder_in(repo.common_dir), event.session).size() > 0


def start_of(event: HookEvent) -> str:
    """The folder in which a tool call's command starts."""
    return os.path.realpath(absolute(event.directory, event.folder))


def has_rules(repo: RepoPaths) -> bool:
    return os.path.isdir(os.path.join(repo.root, ".gitlearn"))


def absolute(directory: str, path: str) -> str:
    # JSON can hold half a character, which would make the file system's functions raise.
    path = path.encode(errors="replace").decode()
    return os.path.abspath(os.path.join(directory, os.path.expanduser(path)))


def spellings(path: str) -> list[str]:
    """An absolute path with its links followed, and with only the first of them followed.

    A rule may name a link, or the file that it leads to.
    """
    real = os.path.realpath(path)
    found = [real]
    if real != path:
        for folder in _upwards(os.path.dirname(path)):
            found.append(os.path.join(os.path.realpath(folder), os.path.relpath(path, folder)))
    return list(dict.fromkeys(found))


def trees_around(path: str) -> Iterator[RepoPaths]:
    """The working trees that hold an absolute path, the innermost first."""
    for folder in _upwards(path):
        if os.path.lexists(os.path.join(folder, ".git")):
            tree = repo_paths.find(folder)
            if tree and os.path.normcase(tree.root) == os.path.normcase(folder):
                yield tree


def tree_of(repo: RepoPaths, path: str) -> RepoPaths | None:
    """The worktree of `repo` whose rules apply to a path. None if they do not.

    A submodule or nested clone with no rules of its own is under those of the tree around it.
    """
    for tree in trees_around(path):
        if tree.common_dir == repo.common_dir:
            return None if ".git" in inside(tree.root, path).split("/") else tree
        if has_rules(tree):
            return None
    return None


def ruled_by(path: str) -> RepoPaths | None:
    """The innermost working tree around a path that has rules."""
    return next(filter(has_rules, trees_around(path)), None)


def inside(root: str, path: str) -> str:
    """A path from a root that holds it, as rules spell it."""
    return path[len(root) :].replace(os.sep, "/").lstrip("/") or "."


def _upwards(path: str) -> Iterator[str]:
    yield path
    while path != os.path.dirname(path):
        path = os.path.dirname(path)
        yield path
