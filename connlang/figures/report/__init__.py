"""The report: one web page."""
