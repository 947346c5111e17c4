"""The model language: from the statements of a `.conn` file to checked simulations and their IR."""
