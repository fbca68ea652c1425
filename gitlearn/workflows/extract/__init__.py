"""Finding lessons that nobody typed as one: in runs, transcripts and reviewers' comments."""
