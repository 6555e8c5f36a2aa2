"""The protected folders, their settings, jobs and health: all that a face needs."""
