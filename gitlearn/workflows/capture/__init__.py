"""Making proposals: from typed text, transcripts, reviewers' comments and rule files."""
