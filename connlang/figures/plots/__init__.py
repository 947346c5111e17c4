"""The kinds of plot."""
