"""The experiments of InSight's paper, on any data."""
