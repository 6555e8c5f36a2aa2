"""Writing a merged tree into a Word file.

`writer` rebuilds the paragraphs that changed, `importer` brings elements over from the other file with all that they
refer to, `formatting` sets looks and layouts, and `references` tidies and checks what points where.
"""
