"""The readers of workbooks and tables."""
