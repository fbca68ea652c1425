"""The repository's own git config, and where its hooks are."""

from __future__ import annotations

import os

from gitlearn.adapters.git.runner import Git


def local_value(git: Git, key: str) -> str | None:
    return git.text("config", "--local", "--get", key, ok=(0, 1)) or None


def set_local(git: Git, key: str, value: str | None) -> None:
    """Set a key or, given no value, remove it."""
    if value:
        git.run("config", "--local", key, value)
    else:
        git.run("config", "--local", "--unset", key)
    git.reread_config()


def is_set_for_all_repositories(git: Git, key: str) -> bool:
    """Whether the value in force comes from the user's or the system's config."""
    scope = git.text("config", "--show-scope", key, ok=(0, 1))
    return scope.startswith(("global", "system"))


def origin_of(git: Git, checkout: str) -> str | None:
    """The address of another checkout's `origin`, read from its config file alone."""
    path = os.path.join(checkout, ".git", "config")
    if not os.path.isfile(path):
        return None
    return git.text("config", "--file", path, "--get", "remote.origin.url", ok=(0, 1)) or None


def hooks_folder(git: Git) -> str:
    return os.path.normpath(os.path.join(git.root, git.text("rev-parse", "--git-path", "hooks")))
