"""The coding agents that gitlearn connects to."""
