"""The right of the window: a list of files or versions above, and the chosen one below."""
