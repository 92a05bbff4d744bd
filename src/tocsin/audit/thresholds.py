"""Error rates over a range of thresholds, and the threshold that a specification asks for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.audit.cases import Cases
from tocsin.audit.groups import Grouping, everyone
from tocsin.audit.specification import Sensitivity
from tocsin.errors import InputError
from tocsin.evaluation.batches import gathered, of_its_stay, selected
from tocsin.evaluation.bins import spaced
from tocsin.evaluation.burden import IS_BEFORE_ONSET, Walk
from tocsin.evaluation.confusion import FIXED_RATE
from tocsin.evaluation.operating_point import is_flag
from tocsin.evaluation.resampling import share

MAX_THRESHOLDS = 2000


class Decision(NamedTuple):
    alerts: pl.Expr  # Whether a case does.
    threshold: float | None
    method: str
    is_tables_own: bool = False
    is_fitted: bool = False  # Chosen on the very cases that it is then judged by.


def candidates(cases: Cases) -> Floats:
    """The septic cases' scores: between two of them, the higher catches as many and alerts on no more."""
    (reach,) = gathered(cases.rows, cases.is_case & pl.col("label") & cases.reach.is_finite(), cases.reach)
    return spaced(np.sort(reach), MAX_THRESHOLDS)


def error_rates(cases: Cases, groupings: Sequence[Grouping], thresholds: Floats) -> tuple[Floats, Floats]:
    """FNR and FPR, with a row for each group of each grouping, and a column for each of the ascending thresholds."""
    columns = len(thresholds) + 1
    counts = [np.zeros(len(grouping.names) * 2 * columns) for grouping in groupings]
    for part in selected(cases.rows, cases.is_case, "stay", "label", reach=cases.reach):
        stay, label, reach = (column.to_numpy() for column in part)
        cell = label * columns + np.searchsorted(thresholds, reach, "right")
        for grouping, total in zip(groupings, counts, strict=True):
            total += np.bincount(grouping.of_stay[stay] * 2 * columns + cell, minlength=len(total))
    below = np.concatenate(counts).reshape(-1, 2, columns).cumsum(axis=2)
    quiet, missed, others, septic = below[:, 0, :-1], below[:, 1, :-1], below[:, 0, -1:], below[:, 1, -1:]
    if cases.are_walked:
        # An alert that comes too early can silence the one that would have been in time.
        walk = Walk(cases.hours, IS_BEFORE_ONSET & pl.col("onset_hour").is_not_null())
        swept = (
            walk.count(thresholds, cases.repeats, of_its_stay(each.of_stay), len(each.names)) for each in groupings
        )
        missed = septic - np.concatenate([each.stays_caught.T for each in swept])
    return share(missed, septic), share(others - quiet, others)


def decide(cases: Cases, wanted: float | str | Sensitivity | None) -> Decision:
    if isinstance(wanted, float):
        return Decision(cases.alerts_at(wanted), wanted, "as given in the specification")
    if wanted is None and (own := cases.own_alerts()) is not None:
        return Decision(own, None, "the table's own status and alerts", is_tables_own=True)

    if wanted is None and is_flag(cases.hours, cases.is_counted):
        return Decision(cases.alerts_at(1), 1.0, "the score is a flag")

    thresholds = candidates(cases)
    if not len(thresholds) or cases.are_all_septic:
        raise InputError(
            "A threshold can be chosen only from scored cases with and without sepsis, and the table lacks one kind. "
            "Give a number as the specification's threshold."
        )
    (fnr,), (fpr,) = error_rates(cases, [everyone(cases.stays)], thresholds)
    if wanted == "youden":
        best, method = np.flatnonzero(np.isclose(fnr + fpr, (fnr + fpr).min(), 0, 1e-12))[-1], "Youden's J statistic"
    else:
        target = wanted.sensitivity if isinstance(wanted, Sensitivity) else FIXED_RATE
        enough = np.flatnonzero(1 - fnr >= target - 1e-12)
        goal = f"{target * 100:g}% sensitivity by {cases.unit}"
        best = enough[-1] if len(enough) else np.flatnonzero(fnr == fnr.min())[-1]
        method = f"the highest with {goal}" if len(enough) else f"the nearest to {goal}, which no threshold reaches"
    return Decision(cases.alerts_at(thresholds[best]), float(thresholds[best]), method, is_fitted=True)
