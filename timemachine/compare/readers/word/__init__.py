"""Reading Word files (docx, docm) into the model of `compare/flow`."""
