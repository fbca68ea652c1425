"""Whether two texts say the same, conflict, or are unrelated."""
