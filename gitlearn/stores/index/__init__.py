"""The disposable SQLite index of learnings, and searching it."""
