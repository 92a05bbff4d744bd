"""COMPOSER's inputs as the chart has them. Saved models rely on this order."""

import numpy as np
import polars as pl

from tocsin.arrays import Floats, compiled
from tocsin.clinical.observations import ROOM_AIR_FIO2
from tocsin.cohort.grid import Grid, Rows, Series, look_back
from tocsin.cohort.hours import LOOKBACK_HOURS
from tocsin.models.stay_facts import AGE, HOURS_BEFORE_UNIT, MALE

MEASURED = (
    *("heart_rate", "spo2", "temperature", "sbp", "map", "dbp", "resp_rate", "etco2", "base_excess", "bicarbonate"),
    *("fio2", "ph", "paco2", "sao2", "ast", "bun", "alkaline_phosphatase", "calcium", "chloride", "creatinine"),
    *("bilirubin_direct", "glucose", "lactate", "magnesium", "phosphate", "potassium", "bilirubin", "troponin_i"),
    *("hematocrit", "hemoglobin", "ptt", "wbc", "fibrinogen", "platelets"),
)

_UNIT = pl.col("unit").str.to_uppercase()
_OF_THE_STAY = {
    "age": AGE,
    "sex": MALE,
    "medical ICU": _UNIT.str.contains(r"\bMICU\b|^MEDICAL I").fill_null(False),
    "surgical ICU": _UNIT.str.contains(r"\bSICU\b|^SURGICAL I").fill_null(False),
    "hours before the unit": HOURS_BEFORE_UNIT,
}
COVARIATES = (*_OF_THE_STAY, "hours in the unit")

# The matrix has these blocks of rows. The network takes all but the last, which only weights the first two.
_EACH = len(MEASURED)
VALUES, SLOPES, BASELINES = (slice(block * _EACH, (block + 1) * _EACH) for block in range(3))
WEIGHTED = 2 * _EACH
INPUTS = 3 * _EACH + len(COVARIATES)
AGES = slice(INPUTS, INPUTS + _EACH)


def chart_inputs(grid: Grid, elapsed_time: bool) -> Floats:
    """A float32 matrix with a column for each hour. What is missing is NaN, and as old as can be."""
    matrix = np.full((AGES.stop, len(grid)), np.nan, np.float32)
    matrix[SLOPES], matrix[AGES] = 0, LOOKBACK_HOURS
    for at, name in enumerate(MEASURED):
        _summarise(grid.series(name), grid.rows, *(matrix[block][at] for block in (VALUES, SLOPES, BASELINES, AGES)))
    # In an ICU a charted FiO2 means breathing support. A ward that charts room air means the opposite.
    fio2 = MEASURED.index("fio2")
    on_air = matrix[fio2] <= np.float32(ROOM_AIR_FIO2)
    for block, blank in ((VALUES, np.nan), (SLOPES, 0), (BASELINES, np.nan), (AGES, LOOKBACK_HOURS)):
        matrix[block][fio2, on_air] = blank
    stays = grid.stays.select(value.cast(pl.Float32).alias(name) for name, value in _OF_THE_STAY.items())
    matrix[BASELINES.stop : INPUTS - 1] = stays.to_numpy().T[:, grid.stay_of_row]
    if elapsed_time:
        matrix[INPUTS - 1] = grid.rows.hour
    return matrix


def missingness(inputs: Floats) -> Floats:
    """For each hour, the share of the measured variables that have no value in the last 72 hours."""
    return np.asarray((inputs[AGES] >= LOOKBACK_HOURS).mean(axis=0))


@compiled
def _summarise(series: Series, rows: Rows, value: Floats, slope: Floats, baseline: Floats, age: Floats) -> None:
    """The slope is per hour, between the last two values."""
    found = np.empty(LOOKBACK_HOURS, np.uint32)
    for stay in range(len(rows.starts) - 1):
        end = series.starts[stay]
        if end == series.starts[stay + 1]:
            continue
        for row in range(rows.starts[stay], rows.starts[stay + 1]):
            count, end = look_back(series, stay, end, rows.hour[row], LOOKBACK_HOURS, found, len(found))
            if not count:
                continue
            last, total = found[0], 0.0
            for position in range(count):
                total += series.median[found[position]]
            value[row], baseline[row], age[row] = series.median[last], total / count, rows.hour[row] - series.hour[last]
            if count > 1:
                before = found[1]
                slope[row] = (series.median[last] - series.median[before]) / (series.hour[last] - series.hour[before])
