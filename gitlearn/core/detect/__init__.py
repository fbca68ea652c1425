"""Finding rules in what people and commands said, with no model."""
