"""What spaCy finds by name: factories, annotators, the corpus reader and `ClassEmbed`."""
