"""A small folder with a few days of history, made through the real engine."""
