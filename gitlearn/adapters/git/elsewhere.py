"""Repositories of gitlearn's own making, such as one for reaching another project's remote."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from gitlearn.adapters.git import config, refs, worktree
from gitlearn.adapters.git.runner import Git

# What says how to reach a remote and who the user is. They may have set it for this clone alone.
_CARRIED = ("url.", "credential.", "http.", "core.sshcommand", "user.", "gpg.", "commit.gpgsign")
# These may also go along, but only to the same host, since they decide who gets a token.
_FORGE = ("gitlearn.forge", "gitlearn.githubapi", "gitlearn.gitlabapi", "gitlearn.giteaapi")


def init(git: Git, path: str) -> Git:
    """A new repository, which has no hooks, even from a template."""
    os.makedirs(path, exist_ok=True)
    outside = {"GIT_DIR": os.path.join(path, ".git"), "GIT_WORK_TREE": path}
    git.run("init", "--quiet", "--template=", "--initial-branch=main", env=outside)
    return Git(path)


def with_files(git: Git, path: str, files: dict[str, bytes]) -> Git:
    """A new repository whose one commit holds these files."""
    other = init(git, path)
    for name, data in files.items():
        worktree.write(other, name, data)
    # A person's global settings must not make the hook ask a model here.
    config.set_local(other, "gitlearn.judge", "false")
    other.run("add", "--all", "--force")
    nobody = ("-c", "user.name=gitlearn", "-c", "user.email=gitlearn@localhost")
    commit = other.text(
        *nobody, "commit-tree", "--no-gpg-sign", "-m", "Trial", other.text("write-tree")
    )
    refs.move(other, "refs/heads/main", commit, None)
    return other


@contextmanager
def scratch(git: Git, url: str, *, same_forge: bool = False) -> Iterator[Git]:
    """Its `origin` is the URL. Nothing is ever checked out in it, so nothing of that can run."""
    beside = os.path.join(git.root, url)
    with tempfile.TemporaryDirectory(prefix="gitlearn-", ignore_cleanup_errors=True) as folder:
        other = init(git, folder)
        for row in git.fields("config", "--local", "--list", "-z"):
            key, _, value = row.partition("\n")
            if key.startswith((*_CARRIED, "gitlearn.person", *_FORGE * same_forge)):
                other.run("config", "--add", key, value)
        config.set_local(other, "protocol.ext.allow", "never")
        other.run("remote", "add", "--", "origin", beside if os.path.isdir(beside) else url)
        other.reread_config()
        yield other


def fetch_tip(git: Git, ref: str) -> tuple[str, bool]:
    """Fetch one commit of a branch, a tag or else the default branch, and say if it is a tag."""
    options = ("--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules")
    git.transfer("fetch", *options, "--", "origin", ref or "HEAD")
    with open(os.path.join(git.git_dir, "FETCH_HEAD"), encoding="utf-8", errors="replace") as file:
        return refs.require(git, "FETCH_HEAD"), "\ttag '" in file.readline()
