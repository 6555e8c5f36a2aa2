"""Snapshots, branches, restores and runs: where the store and the user's folder meet."""
