"""Spreadsheets as two aligned grids."""
