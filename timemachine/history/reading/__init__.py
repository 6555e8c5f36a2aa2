"""Reading many new files on every core: the pool of worker processes, and the worker."""
