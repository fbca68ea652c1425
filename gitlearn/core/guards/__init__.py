"""Keeping secrets and hostile text out of rules."""
