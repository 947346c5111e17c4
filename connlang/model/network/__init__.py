"""Layers, links and targets: their checks and their lowering."""
