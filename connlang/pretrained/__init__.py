"""Surprisal from a pretrained language model, through `transformers`. It knows text alone."""
