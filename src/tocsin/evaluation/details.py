"""What the report shows beyond the headline figures."""

import polars as pl
from pydantic import BaseModel

from tocsin.alerting import Repeats
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.baselines import baseline_scores, scored_by
from tocsin.evaluation.before_action import NO_ACTIONS, BeforeAction, before_action
from tocsin.evaluation.burden import Walk, alertable, burden_curve, walk_to_onset
from tocsin.evaluation.calibration import NOT_A_PROBABILITY, Calibration, calibration, is_probability
from tocsin.evaluation.examples import Example, examples
from tocsin.evaluation.operating_point import IS_HIGH
from tocsin.evaluation.resampling import Row
from tocsin.evaluation.subgroups import subgroups
from tocsin.evaluation.workload import workload

NO_ONSET = "no septic stay has a known onset"

_CURVE_POINTS = 150


class Details(BaseModel, frozen=True):
    """A part that is None or empty has its reason in `not_estimable`."""

    threshold: float | None  # The one that `status` comes to, if a single one does.
    workload: list[Row]
    repeats: Repeats  # The rule that the workload is counted by.
    other_curves: dict[str, list[Row]]  # The burden of the baselines, and of the other tables.
    calibration: Calibration | None
    before_action: BeforeAction | None
    subgroups: list[Row]
    examples: list[Example]
    indeterminate: Row  # The share of positive and of negative hours.
    not_estimable: dict[str, str]


def details(
    hours: pl.DataFrame,
    stays: pl.DataFrame,
    burden: tuple[Walk, pl.DataFrame] | None,
    others: dict[str, pl.DataFrame],
    threshold: float | None,
    repeats: Repeats,
    seed: int,
    show_ids: bool,
) -> Details:
    """`hours` has `status` and `alert`, unless no operating point could be found."""
    patients, has_alerts = hours["patient"].n_unique(), "alert" in hours
    if threshold is None and "status" in hours:
        threshold = _implied_threshold(hours)
    rivals = others | {name: scored_by(hours, score) for name, score in baseline_scores(hours, seed).items()}
    shares = hours.select(
        positive=pl.col("abstain").filter("label").mean(), negative=pl.col("abstain").filter(~pl.col("label")).mean()
    )
    parts = {
        "workload": workload(hours, *burden, threshold, repeats, seed) if burden and burden[1].height else [],
        "calibration": calibration(hours, patients, seed) if is_probability(hours.filter(IS_COUNTED)) else None,
        "before_action": before_action(hours, patients, seed) if has_alerts else None,
        "subgroups": subgroups(hours, stays, seed) if has_alerts else [],
        "examples": examples(hours, seed, show_ids) if has_alerts else [],
    }
    no_alerts = None if has_alerts else "there is no threshold to raise alerts by"
    why = {
        "workload": NO_ONSET if burden is None else "every hour before onset is indeterminate",
        "calibration": NOT_A_PROBABILITY,
        "before_action": no_alerts or NO_ACTIONS,
        "subgroups": no_alerts or "the table has no column of groups, such as sex or age; --cohort can supply them",
        "examples": no_alerts or f"{NO_ONSET}, and no alert is false",
    }
    return Details(
        threshold=threshold,
        repeats=repeats,
        other_curves={name: _curve(rows) for name, rows in rivals.items()} if burden else {},
        indeterminate=shares.row(0, named=True),
        not_estimable={name: reason for name, reason in why.items() if not parts[name]},
        **parts,  # type: ignore[arg-type]
    )


def _implied_threshold(hours: pl.DataFrame) -> float | None:
    risk = pl.col("risk")
    lowest, highest = hours.select(low=risk.filter(IS_HIGH).min(), high=risk.filter(status="low").max()).row(0)
    return lowest if lowest is not None and (highest is None or highest < lowest) else None


def _curve(hours: pl.DataFrame) -> list[Row]:
    walk = walk_to_onset(hours)
    if not walk.septic.any():
        return []
    curve = burden_curve(walk, alertable(walk))
    return curve.gather_every(curve.height // _CURVE_POINTS + 1).to_dicts()
