"""Makes the work of an AI agent or a script undoable, by saving the folder before and after each run.

A run is noticed in one of two ways: the agent calls `hook`, which `install` adds to its settings, or the user
starts it through `run_command`. `hook_line` spells the hook's command, and `hook_check` tests it in the shell that
`hook_shells` names. `git_export` writes a snapshot to a git repository.
"""
