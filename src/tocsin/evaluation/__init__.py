"""Metrics, intervals and baselines. They need only a table of scores and outcomes."""
