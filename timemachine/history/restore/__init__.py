"""The one path that changes a user's folder.

`requests` turns what the user asked for into a goal, `plan` works out the steps, `planning` adds what
databases and skipped files call for, and `execute` saves the present state, carries the steps out and
checks the result.
"""
