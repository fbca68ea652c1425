"""The forge behind one of a repository's remotes."""

from __future__ import annotations

from gitlearn.adapters.forges.detect import Forge, detect
from gitlearn.adapters.forges.github import GitHub
from gitlearn.adapters.git import remote
from gitlearn.adapters.git.runner import Git


def forge_of(git: Git, remote_name: str | None) -> Forge:
    name = remote.require(remote_name)
    kind = git.setting("forge")
    # The address as written names the forge even when `insteadOf` sends git elsewhere.
    written = detect(git.config.get(f"remote.{name}.url", ""), kind)
    if written.kind != "other":
        return written
    return detect(remote.url(git, name), kind)


def github_of(git: Git, remote_name: str | None) -> GitHub | None:
    """A client for the remote's API, if the remote is on GitHub."""
    forge = forge_of(git, remote_name)
    if forge.kind != "github":
        return None
    return GitHub.connect(forge, git.setting("githubApi"))
