"""What one clone keeps for itself in its git directory. None of it is ever sent."""
