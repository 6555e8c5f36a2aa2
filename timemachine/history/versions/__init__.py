"""Stored versions as real files: copied out for the user, opened in their program, or compared."""
