"""What the menus and buttons do.

An action opens any dialog that it needs, runs a job, and reports the result.
"""
