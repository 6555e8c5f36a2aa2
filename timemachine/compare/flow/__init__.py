"""The model of a flowing document, which Word, OpenDocument text and plain text share.

A reader builds a `model.Flow`: a tree of paragraphs and tables in which every piece knows its formatting and its
place in the file. `display` makes of it the Document that is compared and shown, and notes on each piece the line
that shows it. `compare/edit/flow` edits the same tree, so what is shown and what is edited cannot drift apart.
"""
