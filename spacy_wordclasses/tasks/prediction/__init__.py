"""Word prediction."""
