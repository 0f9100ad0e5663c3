"""Whole jobs, from corpus to result."""
