"""The count table, and LDA and Brown over it. Nothing here knows spaCy."""
