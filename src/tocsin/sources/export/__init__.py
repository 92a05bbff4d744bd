"""A hospital's own export."""
