"""Folder Time Machine. Every module below this package is internal."""
