"""The checks of a `.lang` file: its lexicon, formulas and rules."""
