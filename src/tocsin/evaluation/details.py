"""What the report shows beyond the headline figures."""

import polars as pl
from pydantic import BaseModel

from tocsin.alerting import Repeats
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.before_action import NO_ACTIONS, BeforeAction, before_action
from tocsin.evaluation.calibration import NOT_A_PROBABILITY, Calibration, calibration, is_probability
from tocsin.evaluation.examples import Example, examples
from tocsin.evaluation.figures import Score
from tocsin.evaluation.operating_point import status_cut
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
    own: Score,
    stays: pl.DataFrame,
    other_curves: dict[str, pl.DataFrame],
    threshold: float | None,
    repeats: Repeats,
    seed: int,
    show_ids: bool,
) -> Details:
    """The hours have `status` and `alert`, unless no operating point could be found."""
    hours, patients, burden = own.hours, own.patients, own.curves.get("burden")
    has_alerts = "alert" in hours
    if threshold is None and (cut := status_cut(hours)):
        threshold = cut[1]
    shares = hours.select(
        positive=pl.col("abstain").filter("label").mean(), negative=pl.col("abstain").filter(~pl.col("label")).mean()
    )
    parts = {
        "workload": workload(*burden, threshold, repeats, patients, seed) if burden and burden[1].height else [],
        "calibration": calibration(hours, patients, seed) if is_probability(hours, IS_COUNTED) else None,
        "before_action": before_action(hours, stays, patients, seed) if has_alerts else None,
        "subgroups": subgroups(hours, stays, patients, seed) if has_alerts else [],
        "examples": examples(hours, stays["stay_id"] if show_ids else None, seed) if has_alerts else [],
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
        other_curves={name: _thinned(curve) for name, curve in other_curves.items()} if burden else {},
        indeterminate=shares.row(0, named=True),
        not_estimable={name: reason for name, reason in why.items() if not parts[name]},
        **parts,  # type: ignore[arg-type]
    )


def _thinned(curve: pl.DataFrame) -> list[Row]:
    return curve.gather_every(curve.height // _CURVE_POINTS + 1).to_dicts()
