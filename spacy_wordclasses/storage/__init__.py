"""Reading lines, atomic writing and the archive format."""
