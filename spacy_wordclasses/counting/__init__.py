"""From text to a count table."""
