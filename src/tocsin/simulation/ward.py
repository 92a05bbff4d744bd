"""Three made-up units whose beds are never empty for long, for the demonstration of the ward board."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.cohort.tables import CULTURES, DRUGS, Shard, conform
from tocsin.simulation.hospital import simulate_export


class SimulatedUnit(NamedTuple):
    name: str
    setting: str
    beds: int


UNITS = (
    SimulatedUnit("Intensive care", "icu", 8),
    SimulatedUnit("Medical ward", "ward", 14),
    SimulatedUnit("Surgical ward", "ward", 8),
)


class Arrivals(NamedTuple):
    export: pl.DataFrame  # Their whole stays.
    beds: dict[str, tuple[str | None, str | None]]  # From a stay's id to the patient's name and bed.
    until: datetime  # Nobody else arrives before this.


_HOUR = timedelta(hours=1)
_BEFORE_OPENING, _AT_A_TIME = 24 * _HOUR, 48 * _HOUR
_VITALS = ("HR", "Resp", "Temp", "SBP", "DBP", "SpO2")

# So that a visitor does not have to wait to see each thing, some beds always have the same kind of patient.
_SEPTIC_BEDS = (2, 7, 11)
_FORGOTTEN_BED = 5  # Observations stop for a while.
_UNOBSERVED_BED = 4  # They start late.


def simulate_arrivals(opening: datetime, seed: int = 0) -> Iterator[Arrivals]:
    """Without end. The first patients arrive up to a day before `opening`, when some of them are falling ill."""
    random, numbers = np.random.default_rng(seed), count(1)
    stays = {
        (setting, is_septic): _stays(setting, is_septic, random)
        for setting in ("icu", "ward")
        for is_septic in (False, True)
    }
    free_at = {
        (unit, bed): opening - _BEFORE_OPENING + _HOUR * int(random.integers(12)) / 2
        for unit in UNITS
        for bed in range(1, unit.beds + 1)
    }
    for until in (opening + _AT_A_TIME * turn for turn in count()):
        exports, beds = [], dict[str, tuple[str | None, str | None]]()
        for (unit, bed), arrival in free_at.items():
            while arrival < until:
                stay = _placed(next(stays[unit.setting, bed in _SEPTIC_BEDS]), arrival, bed)
                number = f"{next(numbers):04}"
                own = {"patient_id": f"SIM{number}", "ward": unit.name, "setting": unit.setting}
                exports.append(stay.with_columns(**{name: pl.lit(value) for name, value in own.items()}))
                beds[own["patient_id"]] = (f"Simulated {number}", str(bed))
                arrival = free_at[unit, bed] = stay["time"][-1] + 2 * _HOUR
        if exports:
            yield Arrivals(pl.concat(exports), beds, until)


def with_treatment(shard: Shard) -> Shard:
    """Some hours after each onset, a blood culture and an antibiotic."""
    septic = shard.labels.drop_nulls("onset").join(shard.stays, on="stay_id")
    noticed = septic.select("admission_id", "ended_at", time=pl.col("onset") + 8 * _HOUR)
    cultures = noticed.with_columns(name=pl.lit("Blood culture"), specimen=pl.lit("blood"), cancelled=False)
    given = {"name": "Ceftriaxone", "ingredient": "ceftriaxone", "route": "intravenous", "dose": 2, "dose_unit": "g"}
    drugs = noticed.with_columns(start="time", known_at="time", **{key: pl.lit(value) for key, value in given.items()})
    return replace(shard, cultures=conform(cultures, CULTURES), drugs=conform(drugs, DRUGS))


def _stays(setting: str, is_septic: bool, random: np.random.Generator) -> Iterator[pl.DataFrame]:
    while True:
        export = simulate_export(20, int(random.integers(2**32)), icu_share=setting == "icu")
        yield from export.filter(pl.col("sepsis_onset").is_not_null() == is_septic).partition_by("patient_id")


def _placed(stay: pl.DataFrame, arrival: datetime, bed: int) -> pl.DataFrame:
    time, onset = pl.col("time"), pl.col("sepsis_onset")
    stay = stay.filter((time >= onset - (21 + bed) * _HOUR).fill_null(True))
    stay = stay.with_columns(pl.col("time", "sepsis_onset") + (arrival - stay["time"][0]))
    start, end = {_FORGOTTEN_BED: (5, 34), _UNOBSERVED_BED: (0, 32)}.get(bed, (0, 0))
    is_observed = ~time.is_between(arrival + start * _HOUR, arrival + end * _HOUR, closed="left") | (time == time.max())
    return stay.with_columns(pl.when(is_observed).then(pl.col(_VITALS)))
