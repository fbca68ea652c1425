"""Following an agent's session: what it is given, and what is learned from it."""
