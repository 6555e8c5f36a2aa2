"""The side-by-side comparison of one file.

The rest of the window uses `pane`, which picks a `View` for the kind of file: from `text`, `table` or
`picture`, or else `pdf` or `size_and_date`. The comparing itself is done by `timemachine.compare`.
"""
