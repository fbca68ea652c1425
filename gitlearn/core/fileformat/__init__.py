"""The learnings file: reading, editing and merging it."""
