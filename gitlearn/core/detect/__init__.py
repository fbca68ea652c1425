"""Finding lessons in what people and commands said, with no model."""
