"""The parts that all figures are drawn from."""
