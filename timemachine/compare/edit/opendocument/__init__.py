"""Editing OpenDocument files: `text` and `sheets` write, and `importer` brings styles and pictures over."""
