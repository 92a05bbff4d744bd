"""The paper's cohort (its S4), read from MIMIC-IV's own tables so that its mistakes can be made too."""

from pathlib import Path

import polars as pl

from tocsin.errors import InputError

FEATURES = ("heart_rate", "resp_rate", "sbp", "gcs_total", "creatinine", "platelets", "wbc", "age")

_EYES, _VERBAL, _MOTOR = 220739, 223900, 223901
_CHARTED = {220045: "heart_rate", 220210: "resp_rate", 220179: "sbp", _EYES: "gcs_eyes"}
_LABS = {50912: "creatinine", 51265: "platelets", 51301: "wbc"}
_BROAD_SPECTRUM = (
    "(?i)piperacillin-tazobactam|meropenem|imipenem|cefepime|vancomycin|metronidazole|(cipro|levo)floxacin"
)

_ID, _TIME, _NUMBER = pl.Int64(), pl.Datetime("us"), pl.Float64()
_RESULT = {"itemid": _ID, "charttime": _TIME, "valuenum": _NUMBER}
_COLUMNS: dict[str, dict[str, pl.DataType]] = {
    "icu/icustays": {"subject_id": _ID, "hadm_id": _ID, "stay_id": _ID, "intime": _TIME},
    "icu/chartevents": {"stay_id": _ID, **_RESULT},
    "hosp/labevents": {"hadm_id": _ID, **_RESULT},
    "hosp/prescriptions": {"hadm_id": _ID, "drug": pl.String()},
    "hosp/patients": {
        "subject_id": _ID,
        "gender": pl.String(),
        "anchor_age": _NUMBER,
        "anchor_year_group": pl.String(),
    },
}


def extract(folder: Path) -> pl.DataFrame:
    """A row for each ICU stay, in the file's order, with means over its first 24 hours and `has_antibiotic`."""
    try:
        return _extract(folder)
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"{folder}: cannot be read as MIMIC-IV: {str(error).splitlines()[0][:200]}") from error


def is_septic() -> pl.Expr:
    """The paper's stand-in for Sepsis-3."""
    has_dysfunction = (pl.col("creatinine") > 1.2).fill_null(False) | (pl.col("gcs_total") < 15).fill_null(False)
    return pl.col("has_antibiotic") & has_dysfunction


def _extract(folder: Path) -> pl.DataFrame:
    stays, chart, labs, drugs, patients = (_table(folder, name) for name in _COLUMNS)
    item, value = pl.col("itemid"), pl.col("valuenum")
    is_early = (pl.col("charttime") - pl.col("intime")).dt.total_seconds().is_between(0, 24 * 3600)
    chart = chart.filter(item.is_in([*_CHARTED, _VERBAL, _MOTOR])).join(stays, on="stay_id").filter(is_early)
    labs = labs.filter(item.is_in(list(_LABS))).join(stays, on="hadm_id").filter(is_early)
    means = [
        rows.group_by("stay_id").agg(
            value.filter(item == code).mean().round(9).alias(name) for code, name in names.items()
        )
        for rows, names in ((chart, _CHARTED), (labs, _LABS))
    ]
    parts = (
        chart.filter(item.is_in([_EYES, _VERBAL, _MOTOR]))
        .group_by("stay_id", "charttime")
        .agg(total=value.sum(), parts=value.count())
    )
    means.append(parts.filter(parts=3).group_by("stay_id").agg(gcs_total=pl.col("total").mean()))

    treated = drugs.filter(pl.col("drug").str.contains(_BROAD_SPECTRUM)).collect()["hadm_id"]
    stays = stays.join(patients, on="subject_id", maintain_order="left")
    for each in means:
        stays = stays.join(each, on="stay_id", how="left", maintain_order="left")
    stays = stays.with_columns(has_antibiotic=pl.col("hadm_id").is_in(treated.implode()))
    return stays.rename({"anchor_age": "age", "gender": "sex"}).collect()


def _table(folder: Path, name: str) -> pl.LazyFrame:
    for path in (folder / f"{name}.csv.gz", folder / f"{name}.csv"):
        if path.is_file():
            return pl.scan_csv(path, infer_schema=False, schema_overrides=_COLUMNS[name], glob=False).select(
                *_COLUMNS[name]
            )
    raise InputError(
        f"{folder}: has no {name}.csv.gz. This study needs the MIMIC-IV demo's own folder: tocsin download "
        "mimic-iv-demo."
    )
