"""Error rates over a range of thresholds, and the threshold that a specification asks for."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.arrays import Flags, Floats
from tocsin.audit.cases import Cases
from tocsin.audit.figures import share, spaced
from tocsin.audit.groups import Grouping, everyone
from tocsin.audit.specification import Sensitivity
from tocsin.errors import InputError
from tocsin.evaluation.burden import alertable, walk_to_onset
from tocsin.evaluation.confusion import FIXED_RATE
from tocsin.evaluation.operating_point import is_flag

MAX_THRESHOLDS = 2000


class Decision(NamedTuple):
    alerts: Flags  # For each case.
    threshold: float | None
    method: str
    is_tables_own: bool = False
    is_fitted: bool = False  # Chosen on the very cases that it is then judged by.


def candidates(cases: Cases) -> Floats:
    """The septic cases' scores: between two of them, the higher catches as many and alerts on no more."""
    reach = cases.rows.filter("label", pl.col("reach").is_finite())["reach"].to_numpy()
    return spaced(reach, MAX_THRESHOLDS)


def error_rates(cases: Cases, grouping: Grouping, thresholds: Floats) -> tuple[Floats, Floats]:
    """FNR and FPR, with a row for each group and a column for each of the ascending thresholds."""
    groups, columns = len(grouping.names), len(thresholds) + 1
    stay, label, reach = (column.to_numpy() for column in cases.rows.select("stay", "label", "reach"))
    cell = (grouping.of_stay[stay] * 2 + label) * columns + np.searchsorted(thresholds, reach, "right")
    below = np.bincount(cell, minlength=groups * 2 * columns).reshape(groups, 2, columns).cumsum(axis=2)
    quiet, missed, others, septic = below[:, 0, :-1], below[:, 1, :-1], below[:, 0, -1:], below[:, 1, -1:]
    if cases.walk is not None and label.any():
        # An alert that comes too early can silence the one that would have been in time.
        walk = walk_to_onset(cases.walk.rows.drop_nulls("onset_hour"))
        missed = septic - walk.count(alertable(walk), thresholds, grouping.of_stay[stay[label]], groups)[1]
    return share(missed, septic), share(others - quiet, others)


def decide(cases: Cases, wanted: float | str | Sensitivity | None) -> Decision:
    if isinstance(wanted, float):
        return Decision(cases.alerts_at(wanted), wanted, "as given in the specification")
    if wanted is None and (own := cases.own_alerts()) is not None:
        return Decision(own, None, "the table's own status and alerts", is_tables_own=True)

    if wanted is None and is_flag(cases.hours):
        return Decision(cases.alerts_at(1), 1.0, "the score is a flag")

    thresholds = candidates(cases)
    if not len(thresholds) or cases.rows["label"].all():
        raise InputError(
            "A threshold can be chosen only from scored cases with and without sepsis, and the table lacks one kind. "
            "Give a number as the specification's threshold."
        )
    (fnr,), (fpr,) = error_rates(cases, everyone(cases.stays), thresholds)
    if wanted == "youden":
        best, method = np.flatnonzero(np.isclose(fnr + fpr, (fnr + fpr).min(), 0, 1e-12))[-1], "Youden's J statistic"
    else:
        target = wanted.sensitivity if isinstance(wanted, Sensitivity) else FIXED_RATE
        enough = np.flatnonzero(1 - fnr >= target - 1e-12)
        goal = f"{target * 100:g}% sensitivity by {cases.unit}"
        best = enough[-1] if len(enough) else np.flatnonzero(fnr == fnr.min())[-1]
        method = f"the highest with {goal}" if len(enough) else f"the nearest to {goal}, which no threshold reaches"
    return Decision(cases.alerts_at(thresholds[best]), float(thresholds[best]), method, is_fitted=True)


def status_cut(cases: Cases) -> tuple[float, float] | None:
    """The highest risk that the table calls low and the lowest that it calls high, if one threshold parts them."""
    if "status" not in cases.hours:
        return None
    risk, status = pl.col("risk"), pl.col("status")
    low, high = cases.hours.select(
        low=risk.filter(status == "low").max(), high=risk.filter(status == "high").min()
    ).row(0)
    return (low, high) if low is not None and high is not None and low < high else None
