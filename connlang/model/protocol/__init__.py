"""A model's stages of training, its tests and its claims."""
