"""The rows of tests, and the means and verdicts that come of them."""
