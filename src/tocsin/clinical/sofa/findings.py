"""What SOFA's bands are applied to, worked out from charted values.

Values are paired by when they were measured, and a finding is known once the last of its inputs is.
"""

from datetime import timedelta

import polars as pl

from tocsin.clinical.breathing import VENTILATION_LAPSES, charted, oxygenation, with_latest
from tocsin.clinical.sofa.rules import Rules
from tocsin.cohort.tables import VARIABLE

_VALUE, _TIME = pl.col("value"), pl.col("time")

# A part of the GCS that was not charted with the others is taken from an assessment this recent.
_GCS_PARTS_LAPSE = timedelta(hours=6)
_NORMAL_GCS = {"gcs_eye": 4, "gcs_verbal": 5, "gcs_motor": 6}

# A day's urine is told from the last 23 hours' entries, provided that they cover about a day.
_URINE_WINDOW = "23h"
_URINE_COVERS_HOURS = (22, 30)


def measured_findings(values: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    """`admission_id`, `time`, `known_at`, `superseded_at`, `finding` and `value`, which is null if unassessable."""
    direct = values.filter(pl.col("variable").is_in(["platelets", "bilirubin", "creatinine", "gcs"]))
    name = pl.when("ventilated").then(pl.lit("ratio_ventilated")).otherwise(pl.lit("ratio"))
    parts = [
        direct.with_columns(finding=pl.col("variable").cast(pl.String)),
        oxygenation(_ventilation_by(rules, values)).with_columns(finding=name, value="ratio"),
        _mean_pressures(values, rules).with_columns(finding=pl.lit("map")),
        _coma_scores(values, rules).with_columns(finding=pl.lit("gcs")),
        _urine_per_day(values, rules).with_columns(finding=pl.lit("urine_per_day")),
    ]
    return pl.concat(parts, how="diagonal_relaxed").select(
        "admission_id", "time", "superseded_at", "finding", "value", known_at=pl.max_horizontal("^.*known_at$")
    )


def _of(values: pl.DataFrame, *variables: str) -> pl.DataFrame:
    return values.filter(pl.col("variable").is_in(variables))


def _ventilation_by(rules: Rules, values: pl.DataFrame) -> pl.DataFrame:
    if rules.ventilation == "until-charted-otherwise":
        return values
    is_on = pl.col("ventilated") == 1
    entries = charted(values, "ventilated").join(
        charted(values, "oxygen_flow"), on=["admission_id", "time"], how="left"
    )
    entries = entries.filter(is_on | pl.col("oxygen_flow").is_not_null()).sort("admission_id", "time")

    def is_near(step: int) -> pl.Expr:
        return ((_TIME.shift(step) - _TIME).abs() < VENTILATION_LAPSES).fill_null(False).over("admission_id")

    in_run = is_on & ((is_near(1) & is_on.shift(1)) | (is_near(-1) & is_on.shift(-1)))
    entries = entries.with_columns(in_run=in_run, is_last=~is_near(-1), variable=pl.lit("ventilated", VARIABLE))
    # A run includes the moment at which it ends.
    ends = entries.filter(~pl.col("in_run") | pl.col("is_last")).with_columns(_TIME + timedelta(seconds=1), value=0.0)
    return pl.concat(
        [_of(values, "pao2", "fio2"), entries.filter("in_run").with_columns(value=1.0), ends], how="diagonal"
    ).drop("ventilated", "ventilated_known_at", "oxygen_flow_known_at")


def _mean_pressures(values: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    pressures = _of(values, "map")
    if rules.simultaneous_pressures == "mean":
        pressures = pressures.group_by("admission_id", "time").agg(_VALUE.mean())
    if not rules.estimate_mean_pressure:
        return pressures
    pairs = _of(values, "sbp").join(charted(values, "dbp"), on=["admission_id", "time"])
    alone = with_latest(pairs, charted(values, "map"), timedelta(hours=1)).filter(pl.col("map").is_null())
    return pl.concat([pressures, alone.with_columns(value=(_VALUE + 2 * pl.col("dbp")) / 3)], how="diagonal")


def _coma_scores(values: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    variable = pl.col("variable")
    rows = _of(values, *_NORMAL_GCS, "intubated").filter((variable != "intubated") | (_VALUE == 1))
    # 0 stands for a verbal response that could not be tested, so that it is carried like any other.
    verbal = pl.when((variable == "intubated").any()).then(0).otherwise(_VALUE.filter(variable == "gcs_verbal").max())
    assessments = rows.group_by("admission_id", "time").agg(
        pl.col("superseded_at").min(),
        pl.col("known_at").max(),
        gcs_verbal=verbal,
        **{part: _VALUE.filter(variable == part).max() for part in ("gcs_eye", "gcs_motor")},
    )
    assessments = assessments.sort("admission_id", "time")

    def before(column: pl.Expr) -> pl.Expr:
        return column.shift().over("admission_id")

    is_recent = _TIME - before(_TIME) < _GCS_PARTS_LAPSE
    carried = {part: pl.coalesce(part, pl.when(is_recent).then(before(pl.col(part)))) for part in _NORMAL_GCS}
    is_untestable = carried["gcs_verbal"] == 0
    if rules.intubated == "normal":
        # Parts from when the tube was in are not carried past its removal, and what is missing counts as normal.
        was_intubated = is_recent & (before(pl.col("gcs_verbal")) == 0)
        parts = [
            pl.when(was_intubated).then(part).otherwise(carried[part]).fill_null(normal)
            for part, normal in _NORMAL_GCS.items()
        ]
        return assessments.with_columns(value=pl.when(is_untestable).then(15).otherwise(pl.sum_horizontal(parts)))

    borrows = is_recent & pl.any_horizontal(pl.col(list(_NORMAL_GCS)).is_null())
    scored = assessments.with_columns(**carried, earlier_known_at=pl.when(borrows).then(before(pl.col("known_at"))))
    scored = with_latest(scored, charted(values, "ventilated"), VENTILATION_LAPSES)
    # Many charts give a ventilated patient a verbal 1, or none, without saying why.
    is_silenced = (pl.col("gcs_verbal") == 0) | ((pl.col("ventilated") == 1) & (pl.col("gcs_verbal").fill_null(1) == 1))
    total = pl.sum_horizontal(list(_NORMAL_GCS), ignore_nulls=False)
    return scored.filter(is_silenced | total.is_not_null()).with_columns(
        value=pl.when(is_silenced).then(None).otherwise(total)
    )


def _urine_per_day(values: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    variable = pl.col("variable")
    entries = (
        _of(values, "urine_output", "irrigant_in", "irrigant_out")
        .group_by("admission_id", "time")
        .agg(
            pl.col("superseded_at").min(),
            pl.col("known_at").max(),
            value=pl.when(variable == "irrigant_in").then(-_VALUE).otherwise(_VALUE).sum(),
            irrigated=((variable != "urine_output") & (_VALUE > 0)).any().cast(pl.Int32),
        )
        .join(_of(values, "heart_rate").group_by("admission_id").agg(began=_TIME.min()), on="admission_id", how="left")
        .sort("admission_id", "time")
    )
    # An entry holds the urine since the one before.
    began = pl.col("began") if rules.first_urine == "since-charting-began" else _TIME
    since = pl.coalesce(_TIME.shift().over("admission_id"), began, _TIME)
    entries = entries.with_columns(covers=(_TIME - since).dt.total_seconds())
    days = entries.with_columns(
        pl.col("value", "covers", "irrigated")
        .rolling_sum_by("time", _URINE_WINDOW, closed="both")
        .over("admission_id"),
        pl.col("known_at").rolling_max_by("time", _URINE_WINDOW, closed="both").over("admission_id"),
    )
    hours = pl.col("covers") / 3600
    per_day = (_VALUE / hours * 24).round(6)
    if rules.irrigation == "unassessable":
        per_day = pl.when(pl.col("irrigated") == 0).then(per_day)
    return days.filter(hours.is_between(*_URINE_COVERS_HOURS)).with_columns(value=per_day)
