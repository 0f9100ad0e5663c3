"""Errors, limits, compiling, array tools, threads and progress."""
