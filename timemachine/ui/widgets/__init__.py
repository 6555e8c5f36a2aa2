"""General widgets and layout helpers that the panes and dialogs are built from."""
