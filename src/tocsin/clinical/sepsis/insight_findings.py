"""InSight's clinical criteria. A finding is a row with `admission_id`, `time`, and the `text` that quotes it."""

from datetime import timedelta

import polars as pl

from tocsin.clinical.breathing import charted, oxygenation, with_latest
from tocsin.clinical.sepsis.attribution import listed, written
from tocsin.clinical.sepsis.diagnosis_codes import has_code
from tocsin.clinical.sepsis.insight_limits import FluidLimits, OrganLimits, ShockLimits, SirsLimits
from tocsin.dictionary import VARIABLES

_ADMISSION, _TIME, _VALUE = "admission_id", pl.col("time"), pl.col("value")
_NONE = pl.lit(None, pl.String)


def sirs(values: pl.DataFrame, limits: SirsLimits) -> pl.DataFrame:
    """Findings, each with the `sign` of the four that it counts as."""
    rules = [
        ("heart rate", "heart_rate", _VALUE.gt(limits.heart_rate_above)),
        ("temperature", "temperature", ~_VALUE.is_between(limits.temperature_below, limits.temperature_above)),
        ("breathing", "resp_rate", _VALUE.gt(limits.resp_rate_above)),
        ("breathing", "paco2", _VALUE.lt(limits.paco2_below)),
        ("white cells", "wbc", ~_VALUE.is_between(limits.wbc_below, limits.wbc_above)),
    ]
    return pl.concat(
        _abnormal(values, variable, test).with_columns(sign=pl.lit(sign), organ=_NONE) for sign, variable, test in rules
    )


def organ_dysfunction(values: pl.DataFrame, diagnoses: pl.DataFrame, limits: OrganLimits) -> pl.DataFrame:
    """Findings, each with its `organ`."""
    kidneys_were_well = ~has_code(diagnoses, limits.chronic_kidney_codes)
    liver_was_well = ~has_code(diagnoses, limits.chronic_liver_codes)
    found = [
        ("lactate", _abnormal(values, "lactate", _VALUE.gt(limits.lactate_above))),
        ("cardiovascular", _abnormal(values, "sbp", _VALUE.lt(limits.sbp_below))),
        ("renal", _oliguria(values, limits)),
        ("renal", _abnormal(values, "creatinine", _VALUE.gt(limits.creatinine_above) & kidneys_were_well)),
        ("liver", _abnormal(values, "bilirubin", _VALUE.gt(limits.bilirubin_above) & liver_was_well)),
        ("coagulation", _abnormal(values, "platelets", _VALUE.lt(limits.platelets_below))),
        ("coagulation", _abnormal(values, "inr", _VALUE.gt(limits.inr_above))),
        ("respiration", _hypoxaemia(values, diagnoses, limits)),
    ]
    return pl.concat(rows.with_columns(sign=_NONE, organ=pl.lit(organ)) for organ, rows in found)


def first_together(findings: pl.DataFrame, within: timedelta, signs: int, organs: int) -> pl.DataFrame:
    """Each admission's `onset`: the first finding that, with those less than `within` before it, makes enough."""
    counts = (
        findings.sort(_ADMISSION, "time")
        .rolling("time", period=within, group_by=_ADMISSION)
        .agg(pl.col("sign", "organ").drop_nulls().n_unique())
    )
    enough = counts.filter(pl.col("sign") >= signs, pl.col("organ") >= organs)
    onsets, onset = enough.group_by(_ADMISSION).agg(onset=_TIME.min()), pl.col("onset")
    together = findings.join(onsets, on=_ADMISSION).filter(_TIME.is_between(onset - within, onset, closed="right"))
    return together.group_by(_ADMISSION, "onset").agg(criteria=listed(pl.col("text")), organs=listed(pl.col("organ")))


def resuscitation(values: pl.DataFrame, limits: FluidLimits) -> pl.DataFrame:
    """The times by which enough fluid had just been given."""
    given = (
        _amounts(values, "fluid_intake")
        .rolling("time", period=timedelta(hours=limits.fluid_within_hours), group_by=_ADMISSION)
        .agg(_VALUE.sum().round(3))
    )
    is_enough = _VALUE.ge(limits.fluid_ml) | _VALUE.ge(limits.fluid_ml_per_kg * pl.col("weight"))
    text = pl.format(f"{{}} mL of fluid in {limits.fluid_within_hours:g} h", written(_VALUE.round()))
    return _with_weight(given, values).filter(is_enough).select(_ADMISSION, "time", text=text)


def first_hypotension(values: pl.DataFrame, limits: ShockLimits) -> pl.DataFrame:
    """The start of each admission's first unbroken run of low pressures that lasted long enough."""
    is_low = pl.col("sbp") < limits.sbp_below
    carries_on = is_low.shift() & (_TIME.diff() <= timedelta(hours=limits.hypotension_gap_hours))
    lows = charted(values, "sbp").with_columns(run=(~carries_on.fill_null(False)).cum_sum().over(_ADMISSION))
    runs = (
        lows.filter(is_low)
        .group_by(_ADMISSION, "run")
        .agg(_TIME.min(), pl.col("sbp").min(), minutes=(_TIME.max() - _TIME.min()).dt.total_seconds() / 60)
        .filter(pl.col("minutes") >= limits.hypotension_minutes)
    )
    text = pl.format("systolic pressure down to {} for {} min", written(pl.col("sbp")), written(pl.col("minutes")))
    return runs.sort("time").unique(_ADMISSION, keep="first").select(_ADMISSION, "time", text=text)


def _abnormal(values: pl.DataFrame, variable: str, test: pl.Expr) -> pl.DataFrame:
    rows = values.filter(pl.col("variable") == variable, test)
    return rows.select(_ADMISSION, "time", text=f"{VARIABLES[variable].label} " + written(_VALUE))


def _amounts(values: pl.DataFrame, *variables: str) -> pl.DataFrame:
    rows = values.filter(pl.col("variable").is_in(variables)).group_by(_ADMISSION, "time")
    irrigated = pl.col("variable").is_in(["irrigant_in", "irrigant_out"]).any()
    return rows.agg(_VALUE.sum(), irrigated=irrigated).sort(_ADMISSION, "time")


def _with_weight(rows: pl.DataFrame, values: pl.DataFrame) -> pl.DataFrame:
    weights = charted(values, "weight")
    return rows.sort("time").join_asof(weights, on="time", by=_ADMISSION, strategy="nearest", check_sortedness=False)


def _oliguria(values: pl.DataFrame, limits: OrganLimits) -> pl.DataFrame:
    """A volume is what collected since the last one, so a rate is measured from one entry to a later one."""
    totals = _amounts(values, "urine_output", "irrigant_in", "irrigant_out").with_columns(
        pl.col("value", "irrigated").cum_sum().over(_ADMISSION)
    )
    shortest, longest = timedelta(hours=limits.urine_for_hours), timedelta(hours=limits.urine_longest_hours)
    earlier = totals.with_columns(since=_TIME, time=_TIME + shortest).sort("time")
    spans = with_latest(_with_weight(totals, values), earlier, None).filter(
        _TIME - pl.col("since") <= longest, pl.col("irrigated") == pl.col("irrigated_right")
    )
    hours = (_TIME - pl.col("since")).dt.total_seconds() / 3600
    rate = ((_VALUE - pl.col("value_right")) / pl.col("weight") / hours).round(6).abs()
    low = spans.filter(rate < limits.urine_below_ml_per_kg_per_hour)
    if limits.urine_only_after_fluids:
        fluids = resuscitation(values, limits).sort("time")
        low = with_latest(low, fluids, timedelta(hours=limits.fluid_within_hours)).drop_nulls("text")
    return low.select(_ADMISSION, "time", text=pl.format("urine {} mL/kg/h for {} h", written(rate), written(hours)))


def _hypoxaemia(values: pl.DataFrame, diagnoses: pl.DataFrame, limits: OrganLimits) -> pl.DataFrame:
    ratio = pl.col("ratio")
    is_injured = True if limits.acute_injury_codes is None else has_code(diagnoses, limits.acute_injury_codes)
    is_low = (
        pl.when(has_code(diagnoses, limits.pneumonia_codes))
        .then(ratio < limits.pao2_fio2_with_pneumonia_below)
        .otherwise((ratio < limits.pao2_fio2_without_pneumonia_below) & is_injured)
    )
    return oxygenation(values).filter(is_low).select(_ADMISSION, "time", text="PaO2/FiO2 " + written(ratio.round()))
