"""Editing other tools' settings while keeping their comments and layout."""
