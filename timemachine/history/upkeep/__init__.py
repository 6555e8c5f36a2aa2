"""The only code that takes anything out of a history: clean-up, and deleting at the user’s wish."""
