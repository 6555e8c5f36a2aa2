"""Combining another branch into this one.

`combiner` works out what comes in, file by file, and gives a request for the restore path. `paths` finds room for
the files. Nothing is stored or changed here.
"""
