"""Snapshots, restores and branches: where the store and the folder meet."""
