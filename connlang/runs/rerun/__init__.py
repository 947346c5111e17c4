"""Trains and tests a run again from its folder alone, and compares what comes of it with the folder."""
