"""A git-native learnings manager for AI agents."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gitlearn.core.errors import GitlearnError

if TYPE_CHECKING:
    from gitlearn.core.model import Learning
    from gitlearn.library import Learnings

__all__ = ["GitlearnError", "Learning", "Learnings"]
__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    # Loaded on first use, since every run of the command imports this package too.
    if name not in __all__:
        raise AttributeError(f"module 'gitlearn' has no attribute '{name}'")
    from gitlearn import library

    return getattr(library, name)
