"""Made-up charts for tests."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

START = datetime(2026, 3, 14, 8)

EXPORT = """\
patient_id,time,HR,Resp,Temp,SBP,DBP,SpO2,WBC,Lactate
007,2026-03-14 08:00,88,18,37.1,120,80,97,9.5,1.1
007,2026-03-14 10:00,92,19,37.4,118,78,96,,
007,2026-03-14 13:15,95,20,37.6,116,74,96,,
008,2026-03-15 10:30,110,24,38.6,95,55,93,15.2,3.4
008,2026-03-15 12:30,128,28,39.1,88,50,92,,4.1
008,2026-03-15 14:30,126,27,,90,52,92,,
"""

# Each with its usual value and its scatter.
WELL_VITALS = {
    "HR": (74, 3),
    "SpO2": (98, 0.6),
    "Temp": (36.8, 0.1),
    "SBP": (120, 4),
    "DBP": (75, 3),
    "Resp": (15, 1),
}
WELL_BLOODS = {"WBC": (7.5, 0.3), "Lactate": (1.1, 0.1)}
WELL_PANEL = WELL_BLOODS | {
    "Creatinine": (0.9, 0.03),
    "BUN": (14, 1),
    "Platelets": (250, 8),
    "Hgb": (13.5, 0.2),
    "Potassium": (4.1, 0.1),
    "Glucose": (105, 6),
    "FiO2": (0.21, 0),
}


def at(hours):
    return START + timedelta(hours=hours)


def long_table(rows, columns=("variable", "value")):
    """One patient's rows, each of hours from START and then the columns."""
    table = pl.DataFrame([(at(row[0]), *row[1:]) for row in rows], ["time", *columns], orient="row")
    return table.with_columns(patient_id=pl.lit("p"))


def steady_patient(hours, vitals_every=1, bloods=None, bloods_every=24, scatter=1.0, seed=0):
    random, hour = np.random.default_rng(seed), np.arange(hours + 1)
    columns = {
        name: np.where(hour % every == 0, usual + scatter * spread * random.normal(size=len(hour)).clip(-2, 2), np.nan)
        for signs, every in [(WELL_VITALS, vitals_every), (bloods or {}, bloods_every)]
        for name, (usual, spread) in signs.items()
    }
    return pl.DataFrame({"patient_id": "p", "time": [at(int(h)) for h in hour], **columns}, nan_to_null=True)
