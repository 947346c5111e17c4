"""Judging sentences, and predicting their next words."""
