"""The meaning of values and options, which is the same in both languages."""
