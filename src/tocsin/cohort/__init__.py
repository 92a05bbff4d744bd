"""Stays and events, the hourly grid, splits and storage."""

from tocsin.cohort.cohort import Cohort, Provenance
from tocsin.cohort.tables import Shard

__all__ = ["Cohort", "Provenance", "Shard"]
