"""When a rule applies: matching its triggers against commands, files and added text."""
