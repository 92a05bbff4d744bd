"""Which hours are high. Every figure at an operating point reads that from `status`."""

import numpy as np
import polars as pl
from pydantic import BaseModel

from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.batches import EVERY_HOUR, holds_throughout, selected
from tocsin.evaluation.burden import TARGET_CAUGHT, burden_curve, cheapest_point, walk_to_onset
from tocsin.evaluation.confusion import FIXED_RATE, threshold_at_sensitivity
from tocsin.evaluation.reading.cells import STATUS

IS_HIGH = pl.col("status") == "high"
IS_INDETERMINATE = pl.col("status") == "indeterminate"


class OperatingPoint(BaseModel, frozen=True):
    threshold: float | None  # None where the table's own status decides.
    rule: str
    is_fitted: bool = False  # Chosen on the very hours that it is judged by.


def is_flag(hours: pl.DataFrame, where: pl.Expr = EVERY_HOUR) -> bool:
    return holds_throughout(hours, where, pl.col("risk").cast(pl.Float64).is_in([0.0, 1.0]))


def status_cut(hours: pl.DataFrame, where: pl.Expr = EVERY_HOUR) -> tuple[float | None, float] | None:
    """The highest risk that is low, if there is one, and the lowest that is high, if a threshold parts them."""
    if "status" not in hours:
        return None
    risk = pl.col("risk")
    ends = pl.concat(selected(hours, where, low=risk.filter(status="low").max(), high=risk.filter(IS_HIGH).min()))
    low, high = ends.select(pl.max("low"), pl.min("high")).row(0)
    return (low, high) if high is not None and (low is None or low < high) else None


def at_threshold(hours: pl.DataFrame, threshold: float | None) -> pl.DataFrame:
    """The hours with the `status` that this threshold gives them. If it is None, by their own status or alerts."""
    if threshold is None and "status" in hours:
        return hours
    is_high = pl.col("alert") if threshold is None else pl.col("risk") >= threshold
    indeterminate, high, low = (pl.lit(status, STATUS) for status in ("indeterminate", "high", "low"))
    status = pl.when("abstain").then(indeterminate).when(is_high).then(high).otherwise(low)
    return hours.with_columns(status=status)


def operating_point(hours: pl.DataFrame, threshold: float | None = None) -> OperatingPoint | None:
    """The given threshold, else the table's status, else 80% of stays or of hours. None if no positive can alarm."""
    if threshold is not None:
        return OperatingPoint(threshold=threshold, rule="as given")
    if "status" in hours:
        return OperatingPoint(threshold=None, rule="the table's own status")
    if "alert" in hours:
        return OperatingPoint(threshold=None, rule="the table's own alerts")
    if is_flag(hours):
        return OperatingPoint(threshold=1, rule="the score is a flag")
    walk = walk_to_onset(hours)
    if walk.septic.any() and (best := cheapest_point(burden_curve(walk))):
        rule = f"the one that catches {TARGET_CAUGHT:.0%} of septic stays with the fewest false alerts"
        return OperatingPoint(threshold=best["threshold"], rule=rule, is_fitted=True)
    positives = pl.concat(selected(hours, IS_COUNTED & pl.col("label"), "risk", "abstain", "label"))
    reachable = positives.filter(~pl.col("abstain"))["risk"].to_numpy()
    if not len(reachable):
        return None
    # An indeterminate positive hour is a miss at any threshold.
    score = np.where(positives["abstain"].to_numpy(), -np.inf, positives["risk"].to_numpy())
    found = threshold_at_sensitivity(score, positives["label"].to_numpy())
    if np.isinf(found):
        rule = f"as near to {FIXED_RATE:.0%} sensitivity by hour as the indeterminate hours allow"
        return OperatingPoint(threshold=float(reachable.min()), rule=rule, is_fitted=True)
    return OperatingPoint(
        threshold=found, rule=f"the highest with {FIXED_RATE:.0%} sensitivity by hour", is_fitted=True
    )
