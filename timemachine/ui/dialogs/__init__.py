"""Modal dialogs, which are for decisions only."""
