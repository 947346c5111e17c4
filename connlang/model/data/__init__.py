"""A model's corpora and vocabulary."""
