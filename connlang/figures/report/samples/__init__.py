"""The report's samples of each test's answers and mistakes."""
