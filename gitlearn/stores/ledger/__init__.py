"""The ledger: events that need no review, shared on a branch of their own."""
