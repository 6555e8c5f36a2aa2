"""Telling the Python API's subscribers, and the user's own commands, of each snapshot and restore."""
