"""Whether gitlearn is helping, and what to fix next."""
