"""Choosing the rules and decisions that an agent is given."""
