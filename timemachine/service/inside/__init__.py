"""Acting inside documents. Each job works out new bytes for today's files, and gives a request for the restore path.

`put_back` takes single changes back, `undo` takes a snapshot's changes back in files that were edited since, and
`passages` finds one paragraph or cell in a file's history. `present` finds a file as it is today.
"""
