"""The rule file: reading, editing and merging it."""
