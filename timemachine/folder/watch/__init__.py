"""Hearing of changes in a folder, and deciding when to act on them."""
