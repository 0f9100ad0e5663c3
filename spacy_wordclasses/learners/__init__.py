"""Learners and decoders over sparse arrays. Nothing here knows spaCy."""
