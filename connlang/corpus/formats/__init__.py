"""Telling a file's format, and reading those of other programs."""
