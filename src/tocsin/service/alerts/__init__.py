"""Alerts from being raised to being answered, the units that they go to, and their delivery."""
