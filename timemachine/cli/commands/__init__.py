"""The commands, grouped by subject. Each module lists its own in `COMMANDS`, and none imports another.

A command's docstring is its `--help` text. Modules that only one command needs are imported inside it, so
that the others start quickly. A new command must also be named in `MODULES` in `cli/main.py`.
"""
