"""Labels from a user's file: what `tocsin label` wrote, perhaps corrected, or a site's own list of onsets."""

from datetime import timedelta
from typing import Any

import polars as pl

from tocsin.clinical.sepsis.sheets import read_sheet
from tocsin.cohort import Cohort
from tocsin.cohort.hours import STAY_ENDS
from tocsin.cohort.tables import LABELS, conform
from tocsin.errors import InputError
from tocsin.sources import ReadSettings

_OTHER_NAMES = {"onset_time": "onset", "sepsis_onset": "onset", "sepsis": "septic", "label": "septic"}

# An onset further than this from its stay is a slip, or belongs to another stay.
_NEAR = timedelta(days=7)

_SEPTIC, _ONSET = pl.col("septic"), pl.col("onset")


def read_labels(source: Any, cohort: Cohort, settings: ReadSettings) -> tuple[pl.DataFrame, pl.Series, str]:
    """The labels, the ids of the cohort's stays, and the name to use for the file in messages."""
    sheet, name = read_sheet(source, LABELS, _OTHER_NAMES, cohort.provenance.clock, settings)
    if "onset" not in sheet:
        raise InputError(f"{name}: there is no onset column. It holds the time of onset, or is blank without sepsis.")
    has_onset = _ONSET.is_not_null()
    septic = pl.coalesce("septic", pl.when(has_onset).then(True)) if "septic" in sheet else has_onset
    labels = conform(sheet.with_columns(septic=septic), LABELS)

    stays = pl.concat(cohort.map(lambda shard: shard.stays.select("stay_id", "time_zero", ends=STAY_ENDS), "Reading"))
    is_early = (pl.col("time_zero") - _ONSET > _NEAR) & ~pl.col("present_on_admission").fill_null(False)
    faults = {
        "is septic but has no onset": _SEPTIC & ~has_onset,
        "has an onset but is not septic. Clear the onset if so": ~_SEPTIC & has_onset,
        f"has an onset over {_NEAR.days} days outside the stay": is_early | (_ONSET - pl.col("ends") > _NEAR),
    }
    for fault, is_faulty in faults.items():
        if (stay := labels.join(stays, on="stay_id").filter(is_faulty)["stay_id"].min()) is not None:
            raise InputError(f'{name}: stay "{stay!s}" {fault}.')
    return labels, stays["stay_id"], name
