"""Benchmarks against other tools. Run them as modules from the root of a checkout."""
