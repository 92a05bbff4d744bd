"""The CDC's organ dysfunction, within the window around a blood culture."""

import polars as pl

from tocsin.clinical.breathing import charted
from tocsin.clinical.sepsis.attribution import listed, written
from tocsin.clinical.sepsis.cdc_ase_infection import WINDOW
from tocsin.clinical.sepsis.cdc_ase_rules import ROUTE, Rules, follows_a_break
from tocsin.clinical.sepsis.diagnosis_codes import has_code
from tocsin.cohort import Shard
from tocsin.cohort.versions import final

_ORGANS = {"creatinine": "renal", "bilirubin": "liver", "platelets": "coagulation", "lactate": "lactate"}

_VARIABLE, _VALUE, _BASELINE = pl.col("variable"), pl.col("value"), pl.col("baseline")
_IN_WINDOW = pl.col("day").is_between("opens", "closes")
_BEST = pl.when(_VARIABLE == "platelets").then(_VALUE.max()).otherwise(_VALUE.min())


def organ_dysfunction(shard: Shard, windows: pl.DataFrame, rules: Rules) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The windows that have any, with `organ_time`, `organs` and `criteria`.

    First with the admission's best values as the baseline, and then with the window's.
    """
    windows = windows.select(*WINDOW, "opens", "closes", "sex")
    values = final(shard.events.filter(_VARIABLE.is_in([*_ORGANS, "ventilated"])))
    support = pl.concat([_new_vasopressors(shard, rules), _new_ventilation(values, rules)])
    support = windows.join(support, on="admission_id").filter(_IN_WINDOW)
    results = values.filter(_VARIABLE != "ventilated").with_columns(
        day=rules.day(pl.col("time")), baseline=_BEST.over("admission_id", "variable")
    )
    results = windows.join(results, on="admission_id").filter(_IN_WINDOW)

    def summary(results: pl.DataFrame) -> pl.DataFrame:
        found = pl.concat([support, _abnormal(results, shard.diagnoses, rules)], how="diagonal")
        firsts = found.sort("time", "text").unique([*WINDOW, "organ"], keep="first")
        return firsts.group_by(WINDOW).agg(
            organ_time=pl.col("time").min(), organs=listed(pl.col("organ")), criteria=listed(pl.col("text"))
        )

    return summary(results), summary(results.with_columns(baseline=_BEST.over(*WINDOW, "variable")))


def _abnormal(results: pl.DataFrame, diagnoses: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    # Rounded, so that a value exactly on a limit is on it after a conversion of units too.
    change = (_VALUE / _BASELINE).round(4)
    kidneys_fail = change >= rules.creatinine_rise
    if rules.egfr_fall is not None:
        kidneys_fail |= _relative_egfr(_VALUE) / _relative_egfr(_BASELINE) <= rules.egfr_fall
    tests = {
        "creatinine": kidneys_fail & ~has_code(diagnoses, rules.end_stage_renal_codes),
        "bilirubin": _VALUE.ge(rules.bilirubin_at_least) & (change >= rules.bilirubin_rise),
        "platelets": _VALUE.lt(rules.platelets_below)
        & (change <= rules.platelets_fall)
        & _BASELINE.ge(rules.platelets_baseline_at_least),
    }
    if rules.lactate_at_least is not None:
        tests["lactate"] = _VALUE.ge(rules.lactate_at_least)
    name = _VARIABLE.cast(pl.String)
    against = pl.when(name != "lactate").then(pl.format("(baseline {})", written(_BASELINE)))
    return results.filter(pl.any_horizontal((name == variable) & test for variable, test in tests.items())).select(
        *WINDOW,
        "time",
        organ=name.replace(_ORGANS),
        text=pl.concat_str(name, written(_VALUE), against, separator=" ", ignore_nulls=True),
    )


def _relative_egfr(creatinine: pl.Expr) -> pl.Expr:
    """CKD-EPI 2021, less the factors that cancel between two of a patient's results.

    Where sex is unknown the male curve is used, which is the slower to halve.
    """
    is_female = pl.col("sex") == "female"
    scaled = creatinine / pl.when(is_female).then(0.7).otherwise(0.9)
    return scaled.pow(pl.when(scaled > 1).then(-1.2).when(is_female).then(-0.241).otherwise(-0.302))


def _new_vasopressors(shard: Shard, rules: Rules) -> pl.DataFrame:
    start, stop, left_at = pl.col("start"), pl.col("stop"), pl.col("ended_at")
    infusions = shard.drugs.filter(
        pl.col("ingredient").is_in(rules.vasopressors),
        ROUTE == "intravenous",
        (stop > start) | pl.col("dose_unit").str.contains(r"(?i)(/|per )\s*(min|h)"),
        ~pl.col("is_order").fill_null(False) | rules.vasopressor_orders_count,
    )
    # What starts in the operating room counts only from when the patient leaves it, if it is still running.
    operations = shard.stays.filter(rules.is_operating_room).select("admission_id", "time_zero", "ended_at")
    infusions = infusions.sort("start").join_asof(
        operations.sort("time_zero"), left_on="start", right_on="time_zero", by="admission_id", check_sortedness=False
    )
    in_theatre = pl.col("time_zero").is_not_null() & (start < left_at).fill_null(True)
    outside = infusions.filter(~in_theatre | (stop > left_at)).with_columns(start=pl.max_horizontal(start, left_at))
    days = rules.by_day(outside).group_by("admission_id", "ingredient", "day").agg(time=start.min())
    new = days.filter(follows_a_break(rules.vasopressor_new_after_days, "admission_id", "ingredient"))
    return new.select("admission_id", "day", "time", organ=pl.lit("cardiovascular"), text="new " + pl.col("ingredient"))


def _new_ventilation(values: pl.DataFrame, rules: Rules) -> pl.DataFrame:
    ventilated = charted(values, "ventilated").filter(pl.col("ventilated") == 1)
    days = ventilated.group_by("admission_id", day=rules.day(pl.col("time"))).agg(pl.col("time").min())
    new = days.filter(follows_a_break(rules.ventilation_new_after_days, "admission_id"))
    return new.with_columns(organ=pl.lit("respiration"), text=pl.lit("new invasive ventilation"))
