"""Everything that removes something from a history.

`retention` has the rules of what stays, `thinning` and `large_versions` apply them, and `clean_up` runs both. `forget`
deletes at the user's request. `reclaim` then gives the room back.
"""
