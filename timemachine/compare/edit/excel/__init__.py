"""Carrying out a plan in an Excel file: `cells` edits the sheets, `styles` brings formatting over by its content,
and `ranges` makes all that refers to cells follow them.
"""
