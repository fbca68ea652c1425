"""Checking the files that hold rules."""
