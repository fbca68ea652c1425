"""Bringing in the rules that a team already keeps elsewhere."""
