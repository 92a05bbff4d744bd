"""The MIMIC databases."""
