"""Starting, limiting and stopping processes, and lowering the priority of background work."""
