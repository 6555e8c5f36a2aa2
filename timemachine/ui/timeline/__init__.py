"""The middle pane of the window, which lists the snapshots by day.

`panel` loads them, `layout` arranges them in rows and lanes, and `view` paints the result.
"""
