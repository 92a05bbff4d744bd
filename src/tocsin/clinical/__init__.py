"""Bedside scores."""
