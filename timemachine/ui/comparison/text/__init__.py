"""Paragraphs and lines side by side: text files, documents, slides and the words of a PDF.

`rows` cuts the text into rows, `columns` positions those on screen with the help of `typeset`, `folds` and
`scrolling`, and `painting` draws them. `canvas` is the widget, and `view` adds the mouse and the keyboard.
"""
