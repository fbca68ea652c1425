"""The outside world: git, models, forges and other tools' files."""
