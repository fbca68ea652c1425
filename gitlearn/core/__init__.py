"""Pure code with no I/O: the model, the grammar and the judgements made about text."""
