"""Hand-wired layers: their units and weights come from tables and codes, and not from learning."""
