"""Language models and embedding models."""
