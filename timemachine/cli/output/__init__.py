"""The output that several commands share: snapshots, changes, outcomes and file comparisons."""
