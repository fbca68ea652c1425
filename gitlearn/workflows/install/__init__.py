"""Connecting gitlearn to the agents, hooks and CI that a repository already has."""
