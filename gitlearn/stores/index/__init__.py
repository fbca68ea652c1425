"""The disposable SQLite index of rules, and searching it."""
