"""The side-by-side comparison of one file. The rest of the window needs only `pane`."""
