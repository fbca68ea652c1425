"""Rules that other repositories keep: taking them in, and giving back."""
