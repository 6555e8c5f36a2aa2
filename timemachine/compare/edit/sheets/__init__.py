"""The three-way merge of workbooks, whatever their format.

`planner` decides which rows and columns come, go or move (`order`) and which cells are written (`plan`).
`dependents` finds the totals that this outdates. A format's writer carries the plan out, and `check` compares
the file with it. `delimited` is the writer for CSV.
"""
