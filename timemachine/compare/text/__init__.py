"""Comparing paragraphs and words."""
