"""Copies of a history's packs in other places, from which the history and its folder can be brought back.

`setup` starts one, `refresh` keeps it up to date, `repair` mends the history from it, and `rebuild` recovers from
it. Only `destination` knows how a copy is kept: as plain packs in a directory, or encrypted in any `storage`.
A shelf is the directory at a place that holds the copies of all folders.
"""
