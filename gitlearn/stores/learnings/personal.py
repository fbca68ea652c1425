"""A person's own rules, as they lie over any repository's."""

from __future__ import annotations

import os

from gitlearn.adapters.git import objects, refs, repo_paths
from gitlearn.adapters.git.runner import Git
from gitlearn.core.layout import SHARED
from gitlearn.core.model import PERSONAL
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
    git = Git(personal_root())
    blobs = objects.list_tree(git, refs.resolve(git, "HEAD"), [SHARED])
    found = objects.read_files(git, blobs, [path for path in blobs if path.endswith(".md")])
    return {PERSONAL + path.removeprefix(SHARED): data for path, data in found.items()}
