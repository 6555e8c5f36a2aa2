"""Working with AI agents and scripts: their hooks and settings, the wrapper around a command, and git."""
