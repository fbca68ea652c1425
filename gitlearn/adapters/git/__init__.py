"""Real git. `runner.Git` is the one door; the other modules each ask it one kind of question."""
