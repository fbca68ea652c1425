"""The forge behind one of a repository's remotes."""

from __future__ import annotations

from gitlearn.adapters.forges.detect import Address, detect
from gitlearn.adapters.forges.forge import Forge
from gitlearn.adapters.forges.gitea import Gitea
from gitlearn.adapters.forges.github import GitHub
from gitlearn.adapters.forges.gitlab import GitLab
from gitlearn.adapters.git import remote
from gitlearn.adapters.git.runner import Git

_FORGES: dict[str, type[GitHub | GitLab]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


def address_of(git: Git, remote_name: str | None) -> Address:
    name = remote.require(remote_name)
    kind = git.setting("forge")
    # The address as written names the forge even when `insteadOf` sends git elsewhere.
    written = detect(git.config.get(f"remote.{name}.url", ""), kind)
    if written.kind != "other":
        return written
    return detect(remote.url(git, name), kind)


def forge_of(git: Git, remote_name: str | None) -> Forge | None:
    """A client for the remote's API, if it is on a forge that gitlearn knows."""
    address = address_of(git, remote_name)
    kind = _FORGES.get(address.kind)
    return kind.connect(address, git.setting(kind.dialect.setting)) if kind else None
