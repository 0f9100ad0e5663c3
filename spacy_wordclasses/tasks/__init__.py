"""The task models, a folder for each, and the frame that they share."""
