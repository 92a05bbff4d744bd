"""Renders what the other layers return."""
