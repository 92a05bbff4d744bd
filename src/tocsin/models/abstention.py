"""Hours in which no model should answer."""

import numpy as np

from tocsin.arrays import Flags
from tocsin.clinical.observations import BEDSIDE_EXPIRY_HOURS, observe
from tocsin.cohort.grid import Grid
from tocsin.dictionary import VARIABLES

UNOBSERVED = f"no vital signs in the last {BEDSIDE_EXPIRY_HOURS} hours; take a set of observations"


def unobserved(grid: Grid) -> Flags:
    """A patient whom nobody has observed is not a patient at low risk."""
    vitals = [name for name, variable in VARIABLES.items() if variable.kind == "vital"]
    return np.asarray(np.all([np.isnan(observe(grid, name)) for name in vitals], axis=0))
