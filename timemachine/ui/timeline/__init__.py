"""The middle of the window: the snapshots, by day."""
