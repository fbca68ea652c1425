"""Checking learnings."""
