"""A row for each stay of a score table, with its patient and its groups."""

from collections.abc import Sequence

import polars as pl

from tocsin.cohort.outcomes import EPISODE
from tocsin.cohort.tables import GROUPS, MAX_AGE
from tocsin.dictionary.terms import classify
from tocsin.evaluation.reading.reference import Reference
from tocsin.sources.cells import as_years

NOT_RECORDED = "(not recorded)"
AGE_BANDS = {"under 18": 18, "18 to 44": 45, "45 to 64": 65, "65 to 79": 80, "80 and over": MAX_AGE + 1}
GROUP_COLUMNS = ("sex", "age_band", "race", "ethnicity", "language", "insurance", "site", "setting", "unit")

_FROM_THE_COHORT = ("patient_id", "setting", *GROUPS)
_OF_A_STAY = (*_FROM_THE_COHORT, "age_band", "model_id")


def describe_stays(stays: pl.DataFrame, reference: Reference | None, groups: Sequence[str]) -> pl.DataFrame:
    """The table's own word comes before the cohort's."""
    wanted = ("stay", "stay_id", "onset_hour", "onset_known", "seen_in_training", *EPISODE, *_OF_A_STAY, *groups)
    stays = stays.select(column for column in dict.fromkeys(wanted) if column in stays)
    if "age" in stays:
        stays = _with_ages(stays)
    if reference:
        stays = _with_reference(stays, reference)

    if "age" in stays and "age_band" not in stays:
        bands = [pl.when(pl.col("age") < limit).then(pl.lit(band)) for band, limit in AGE_BANDS.items()]
        stays = stays.with_columns(age_band=pl.coalesce(bands))
    if "sex" in stays:
        spellings = stays.select(pl.col("sex").unique()).with_columns(
            usual=pl.coalesce(classify(pl.col("sex"), "sex"), "sex")
        )
        stays = stays.with_columns(pl.col("sex").replace(*spellings))
    if "onset_hour" in stays:
        stays = stays.with_columns(septic=pl.col("onset_hour").is_not_null())
    patient = pl.coalesce("patient_id", "stay_id") if "patient_id" in stays else pl.col("stay_id")
    return stays.with_columns(patient=patient.rank("dense") - 1).drop("patient_id", strict=False)


def _with_ages(stays: pl.DataFrame) -> pl.DataFrame:
    """A column of ages that are mostly no numbers holds bands already."""
    years = stays.select(as_years("age")).to_series()
    if 2 * years.count() < stays["age"].count():
        return stays.drop("age") if "age_band" in stays else stays.rename({"age": "age_band"})
    return stays.with_columns(age=pl.when(years <= MAX_AGE).then(years))


def _with_reference(stays: pl.DataFrame, reference: Reference) -> pl.DataFrame:
    theirs = stays.select("stay_id").join(reference.stays, on="stay_id", how="left", maintain_order="left")
    filled = [column for column in _FROM_THE_COHORT if theirs[column].count()]
    stays = stays.with_columns(
        stays[name].fill_null(theirs[name]) if name in stays else theirs[name] for name in filled
    )
    return stays if reference.clock == "offsets" else stays.with_columns(arrived_at=theirs["time_zero"])
