"""Holding work to the rules: an agent's, a diff, or what was done before a rule came."""
