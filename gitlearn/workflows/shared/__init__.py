"""Rules that other repositories keep: taking them in, and proposing changes to them."""
