"""The right pane of the window: a page that lists files or versions above, and the chosen one below."""
