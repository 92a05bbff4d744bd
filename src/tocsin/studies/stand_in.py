"""Simulated patients, for the analyses that a study's own data cannot support. They only show the method."""

from dataclasses import replace
from functools import partial

import polars as pl

from tocsin.clinical.sepsis.labelling import with_labels
from tocsin.cohort import Shard
from tocsin.simulation.health_system import simulate_health_system
from tocsin.sources import ReadSettings, read_source
from tocsin.studies.hospitals import Group, whole


def stand_in(seed: int) -> Group:
    system = simulate_health_system(seed=seed)
    cohort = read_source(system.export, ReadSettings()).then(partial(_with_diagnoses, system.diagnoses))
    cohort = with_labels(cohort, system.labels, "simulated")
    return whole(replace(cohort, provenance=replace(cohort.provenance, name="Simulated hospitals")), simulated=True)


def _with_diagnoses(diagnoses: pl.DataFrame, shard: Shard) -> Shard:
    return replace(shard, diagnoses=diagnoses.join(shard.stays, on="admission_id", how="semi"))
