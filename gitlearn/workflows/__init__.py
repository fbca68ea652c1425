"""What gitlearn does, as plain functions that print nothing."""
