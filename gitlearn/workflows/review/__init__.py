"""Showing pending changes, and accepting or rejecting them."""
