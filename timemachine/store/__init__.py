"""Packs, trees, records and their index: everything stored for one folder."""
