"""Upkeep: decisions gain outcomes, are distilled into rules, and are archived."""
