"""The old home of `Draft`."""

from gitlearn.core.model import Draft

__all__ = ["Draft"]
