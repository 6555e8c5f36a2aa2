"""Editing inside documents: one three-way merge serves putting back, undoing inside a file, and combining.

The changes that lead from a base version to another one are made in today's file. To put changes back, the base
is a comparison's After and the other its Before. To combine, the base is the common ancestor.

`merge` runs in the worker process, and hands a `job` to the adapter that `registry` names. An adapter builds the
new file in memory, reopens and checks it, and refuses what it cannot do safely. The answer is made of `values`.
"""
