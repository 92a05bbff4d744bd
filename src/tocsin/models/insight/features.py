"""InSight's 30 inputs: three hours of six vital signs, and the two changes between them."""

import numpy as np

from tocsin.arrays import Flags, Floats, compiled
from tocsin.cohort.grid import Grid, Rows, Series, look_back
from tocsin.cohort.hours import LOOKBACK_HOURS
from tocsin.models.eligibility import SIX_VITALS

_MOST_MISSING = 2

PARTS = ("now", "1h_ago", "2h_ago", "change", "change_before")
ROW = {name: row for row, name in enumerate(f"{vital}.{part}" for vital in SIX_VITALS for part in PARTS)}


def compute_features(grid: Grid) -> Floats:
    """A float32 matrix with a row for each of ROW, and a column for each hour. NaN until a sign is first charted."""
    matrix = np.full((len(SIX_VITALS), len(PARTS), len(grid)), np.nan, np.float32)
    for name, of_vital in zip(SIX_VITALS, matrix, strict=True):
        _three_hours(grid.series(name), grid.rows, of_vital)
    matrix[:, 3:] = matrix[:, :2] - matrix[:, 1:3]
    return matrix.reshape(len(ROW), len(grid))


def missing_signs(features: Floats) -> Flags:
    """A row for each of the six."""
    return np.isnan(features[:: len(PARTS)])


def has_too_few_signs(features: Floats) -> Flags:
    return np.asarray(missing_signs(features).sum(axis=0) > _MOST_MISSING)


@compiled
def _three_hours(series: Series, rows: Rows, out: Floats) -> None:
    found = np.empty(3, np.uint32)
    for stay in range(len(rows.starts) - 1):
        end = series.starts[stay]
        for row in range(rows.starts[stay], rows.starts[stay + 1]):
            count, end = look_back(series, stay, end, rows.hour[row], LOOKBACK_HOURS, found, len(found))
            cell = 0
            for ago in range(3 if count else 0):
                # With nothing that old, the oldest value stands in. A blank would tell the time since arrival.
                while cell + 1 < count and series.hour[found[cell]] > rows.hour[row] - ago:
                    cell += 1
                out[ago, row] = series.mean[found[cell]]
