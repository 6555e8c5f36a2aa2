"""A copy of a history's packs in another place, from which the history and its folder can be brought back.

`setup` starts one, `refresh` keeps it up to date, `repair` mends the history from it, and `rebuild` recovers from
it. Only `destination` knows how the copy is kept.
"""
