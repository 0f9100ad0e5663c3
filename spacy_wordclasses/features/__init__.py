"""The feature language: from templates and Docs to sparse rows."""
