"""Choosing among a snapshot's files, as a strip of chips, a list or a grid of thumbnails."""
