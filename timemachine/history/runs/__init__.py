"""Runs: stretches of work by an agent or a script, with a snapshot at each end, that can be undone as one."""
