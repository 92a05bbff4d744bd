"""A site's patients, in quarters that each play one part."""

import polars as pl

from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import build_grid
from tocsin.cohort.outcomes import is_onset_known, stay_outcomes
from tocsin.cohort.splits import assign_folds
from tocsin.models.fingerprints import fingerprints
from tocsin.models.guarantees import Guarantee, check_enough_for

QUARTERS = 4


def list_patients(cohorts: list[Cohort], horizon: int, trained_on: pl.Series, seed: int) -> pl.DataFrame:
    """Each one's `stays`, `hours`, `septic_stays`, known `onsets`, `controls`, `fingerprints` and `quarter`.

    A patient with any stay among `trained_on` is in no quarter.
    """

    def describe(shard: Shard) -> pl.DataFrame:
        return stay_outcomes(shard).with_columns(fingerprints(build_grid(shard)))

    stays = pl.concat(part for cohort in cohorts for part in cohort.map(describe, "Reading"))
    patients = stays.group_by("patient_id").agg(
        stays=pl.len(),
        hours=(pl.col("last_hour") - pl.col("first_hour") + 1).sum(),
        septic_stays=pl.col("septic").sum(),
        onsets=(pl.col("septic") & is_onset_known(horizon)).sum(),
        controls=(~pl.col("septic")).sum(),
        fingerprints="fingerprint",
        seen=pl.col("fingerprint").is_in(trained_on.implode()).any(),
    )
    # Not the seed of the folds in training, which would then follow these.
    quarters = assign_folds(patients.filter(~pl.col("seen")).with_columns(septic=pl.col("onsets") > 0), QUARTERS, ~seed)
    return patients.join(quarters.rename({"fold": "quarter"}), on="patient_id", how="left").sort("patient_id")


def in_quarters(patients: pl.DataFrame, *quarters: int) -> pl.DataFrame:
    return patients.filter(pl.col("quarter").is_in(quarters))


def only(cohorts: list[Cohort], patients: pl.DataFrame) -> list[Cohort]:
    return [cohort.only(patients["patient_id"]) for cohort in cohorts]


def with_fingerprints_of(patients: pl.DataFrame, trained_on: pl.Series) -> pl.Series:
    theirs = patients["fingerprints"].explode().rename(trained_on.name)
    return pl.concat([trained_on, theirs]).unique().sort()


def check_can_guarantee(guarantee: Guarantee, patients: pl.DataFrame, *quarters: int, models: int = 1) -> None:
    onsets, hours = in_quarters(patients, *quarters).select("onsets", "hours").cast(pl.Float64).to_numpy().T
    check_enough_for(guarantee, onsets, hours, len(quarters) / QUARTERS, models)
