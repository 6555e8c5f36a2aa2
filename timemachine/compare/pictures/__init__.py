"""Comparing pictures and the rendered pages of PDF files."""
