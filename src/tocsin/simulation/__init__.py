"""A made-up hospital, for the demo and for tests."""

from tocsin.simulation.hospital import simulate_export

__all__ = ["simulate_export"]
