"""Gradient-boosted trees on summaries of the last 48 hours."""
