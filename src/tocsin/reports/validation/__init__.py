"""The report on a table of scores."""
