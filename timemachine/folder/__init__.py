"""Reading, watching and safely writing the user's folder.

`scan` turns the folder into a tree, helped by `stat_cache` and `skip_rules`. `watch` hints at where to scan.
`apply` carries out a plan, and is the only code that changes a user's files. Nothing here knows the store:
callers pass in the functions that keep and read bytes.
"""
