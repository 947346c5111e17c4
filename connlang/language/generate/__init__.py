"""Drawing messages and sentences."""
