"""Saving by itself: a watcher for each folder, the periodic work beside it, and the supervisor of them all."""
