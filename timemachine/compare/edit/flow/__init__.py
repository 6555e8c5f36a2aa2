"""The three-way merge of flowing documents: Word, OpenDocument text, and plain text.

`links` pairs the blocks of two versions as the comparison does, and `picked` says which differences were chosen.
`stories` merges blocks and `words` merges within them, giving a tree that shares today's unchanged nodes.
A format's writer puts that tree into today's file, with the help of `placing`, and `check` compares the two.
"""
