"""Users' files as tokens and Docs."""
