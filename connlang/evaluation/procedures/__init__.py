"""The procedures that a `test` statement can name."""
