"""Comparing two versions of a file: bytes in, plain values out."""
