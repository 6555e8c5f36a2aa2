"""The comparison of spreadsheets, shown as two aligned grids for each sheet."""
