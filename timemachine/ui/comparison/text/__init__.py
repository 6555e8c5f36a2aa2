"""Paragraphs and lines side by side: text files, documents, slides and the words of a PDF."""
