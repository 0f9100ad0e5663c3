"""spaCy components and the embedding layer."""
