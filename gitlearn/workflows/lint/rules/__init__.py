"""The lint rules, grouped by what they look at."""
