"""OpenDocument text and presentations, and the styles that they share with spreadsheets."""
