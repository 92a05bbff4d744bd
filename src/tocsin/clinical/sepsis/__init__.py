"""Sepsis definitions."""
