"""Snapshots, branches, restores and runs: where the store and the user's folder meet.

Start at `history`, which holds one folder's settings, branches and snapshots. The other modules fall into groups:

- Saving: `saving` and its workers in `reading`. `availability` and `whereabouts` say if and where the folder is.
- Alarms: `alarms`, `slow_damage` and `signatures`.
- Looking at trees: `diff`, `packages`, `skipped_changes`, `spelling` and `today`.
- Checkpoints and branches: `names`, `checkpoints`, `ancestry`, `branch_losses` and `removal`.
- Skipped paths: `reasons` and `skip_patterns`.
- Getting things back: `restore` changes the folder, `versions` copies out of the history, `runs` records agents.
"""
