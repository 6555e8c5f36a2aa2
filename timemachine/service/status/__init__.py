"""How each folder is doing, and what the user has to be told about it."""
