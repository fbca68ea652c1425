"""Sending changes for review on a forge, and finding out what became of them."""
