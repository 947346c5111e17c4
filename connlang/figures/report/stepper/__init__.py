"""The report's stepper, which goes through an item step by step."""
