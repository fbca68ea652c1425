"""Turning results into text for a terminal, a forge or a browser."""
