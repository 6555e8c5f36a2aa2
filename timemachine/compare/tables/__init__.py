"""Comparing sheets, rows, columns and cells."""
