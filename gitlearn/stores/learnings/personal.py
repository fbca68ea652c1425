"""A person's own rules, which are added to those of every repository."""

from __future__ import annotations

import os

from gitlearn.adapters.git import objects, refs, repo_paths
from gitlearn.adapters.git.runner import Git
from gitlearn.core.constants import PERSONAL
from gitlearn.core.errors import GitlearnError
from gitlearn.core.layout import SHARED
from gitlearn.stores.workspace import personal_root


def marks() -> list[str]:
    """One of these files changes whenever the rules do, or when the first is made."""
    git_dir = os.path.join(personal_root(), ".git")
    return repo_paths.RepoPaths(personal_root(), git_dir, git_dir).files_behind([])


def exist() -> bool:
    return os.path.isdir(os.path.join(personal_root(), ".git"))


def files() -> dict[str, bytes]:
    """What is committed there, each file under the path that stands for it."""
    if not exist():
        return {}
    try:
        return _committed_files()
    except GitlearnError:
        raise damaged() from None


def repository() -> Git:
    try:
        git = Git(personal_root())
    except GitlearnError:
        raise damaged() from None
    # Git passes over a damaged repository, and may find one that holds the person's home.
    if git.root != os.path.realpath(personal_root()):
        raise damaged()
    return git


def _committed_files() -> dict[str, bytes]:
    git = repository()
    head = refs.resolve(git, "HEAD")
    if head is None and os.path.isdir(os.path.join(git.root, SHARED)):
        raise damaged()
    blobs = objects.list_tree(git, head, [SHARED])
    found = objects.read_files(git, blobs, [path for path in blobs if path.endswith(".md")])
    return {PERSONAL + path.removeprefix(SHARED): data for path, data in found.items()}


def damaged() -> GitlearnError:
    return GitlearnError(
        "personal",
        f"Your personal rules do not apply, because git cannot read {personal_root()}",
        f"move that folder away, then `gitlearn import --personal` its {SHARED} files",
    )
