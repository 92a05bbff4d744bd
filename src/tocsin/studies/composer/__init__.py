"""The analyses of COMPOSER's paper, on any data."""
