"""A git-native learnings manager for AI agents."""

__version__ = "0.1.0"
