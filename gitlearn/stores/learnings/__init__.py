"""Rules in git: accepted, proposed, past, and awaiting review."""
