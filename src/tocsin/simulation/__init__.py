"""A made-up hospital, for the demo, the manual and tests."""

from tocsin.simulation.hospital import simulate_export
from tocsin.simulation.tables import simulate_tables

__all__ = ["simulate_export", "simulate_tables"]
