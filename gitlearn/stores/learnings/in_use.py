"""Whether a repository uses gitlearn, for a person's own hooks, which run in every repository."""

from __future__ import annotations

from gitlearn.adapters.git import objects, refs
from gitlearn.adapters.git.runner import Git
from gitlearn.core.errors import GitlearnError
from gitlearn.stores import trust


def on_default_branch(root: str) -> bool:
    """The checked-out branch may be older than the rules. Asking leaves nothing in `.git`."""
    try:
        git = Git(root)
        remote = trust.find_remote(git)
        names = [f"{remote}/HEAD", f"{remote}/main", f"{remote}/master", "main", "master"]
        for name in filter(None, [git.setting("trust"), *names]):
            if commit := refs.resolve(git, name):
                return objects.has_path(git, commit, ".gitlearn")
    except GitlearnError:
        pass
    return False
