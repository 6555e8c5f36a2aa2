"""Reading, watching and safely writing the user's folder.

`scan` turns the folder into a tree, helped by `stat_cache` and `skip_rules`. `watch` hints at where to scan.
`apply` carries out a plan, and is the only code that changes a user's files. Nothing here knows the store:
callers pass in the functions that keep and read bytes.

The other modules fall into groups:

- Finding what to read: `listing`, `changed_directories`, `lookahead` and `estimate`.
- Reading it: `file_reader`, `stable_read`, `databases`, `database_reader` and `open_files`.
- Leaving it out: `skipping`, `environments` and `outward_links`.
- Writing: `safe_paths`, `room` and `new_files`.
"""
