"""Finding things in a history: a file's versions, deleted files, and words in any old version.

The answers come from the catalogue, a SQLite file beside the history that can be thrown away and rebuilt. It lists
what happened to each file and holds a full-text index, which `indexing` fills and `passages` lays out. `queries` is the
way in.
"""
