"""Whether a risk means what it says, and whether acting on it beats acting on everyone or on no one."""

import numpy as np
import polars as pl
from pydantic import BaseModel

from tocsin.arrays import Floats
from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.batches import EVERY_HOUR, gathered, holds_throughout, selected
from tocsin.evaluation.bins import BINS, bin_of, equal_count_edges, quantiles
from tocsin.evaluation.operating_point import is_flag
from tocsin.evaluation.resampling import Row, block_sums, count_blocks, estimates, share

NOT_A_PROBABILITY = "risk is not a probability"

_THRESHOLDS = 60


class Calibration(BaseModel, frozen=True):
    brier: Row
    reliability: list[Row]  # `mean_risk` and `observed`, in bins of equal count.
    net_benefit: list[Row]  # `threshold`, and true alarms for each hour, net of false ones, for `score` and `everyone`.


def is_probability(hours: pl.DataFrame, where: pl.Expr = EVERY_HOUR) -> bool:
    return holds_throughout(hours, where, pl.col("risk").is_between(0, 1)) and not is_flag(hours, where)


def calibration(hours: pl.DataFrame, patients: int, seed: int) -> Calibration:
    (risks,) = gathered(hours, IS_COUNTED, "risk")
    risks.sort()
    edges, sums = equal_count_edges(risks), np.zeros((4, BINS, count_blocks(patients)))
    for part in selected(hours, IS_COUNTED, "risk", "label", "patient"):
        risk, label, owners = (column.to_numpy() for column in part)
        bins = bin_of(edges, risk)
        sums += [block_sums(owners, patients, each, bins, BINS) for each in (None, label, risk, (risk - label) ** 2)]
    rows, positives, risk_sums, squared_errors = sums

    def mean(name: str, total: Floats, count: Floats) -> Row:
        return estimates({name: lambda weights: share(total @ weights, count @ weights)}, patients, seed)

    reliability = [
        {"mean_risk": float(risk_sums[at].sum() / rows[at].sum())} | mean("observed", positives[at], rows[at])
        for at in np.flatnonzero(rows.sum(axis=1))
    ]
    prevalence = positives.sum() / len(risks)
    highest = np.clip(quantiles(risks, np.array([0.995]))[0], 2 * prevalence, 0.95)
    return Calibration(
        brier=mean("brier", squared_errors.sum(axis=0), rows.sum(axis=0)),
        reliability=reliability,
        net_benefit=_net_benefit(hours, np.linspace(0, highest, _THRESHOLDS), len(risks), prevalence),
    )


def _net_benefit(hours: pl.DataFrame, thresholds: Floats, counted: int, prevalence: float) -> list[Row]:
    alarms = np.zeros((2, len(thresholds)))
    for part in selected(hours, IS_COUNTED & ~pl.col("abstain"), "risk", "label"):
        risk, label = (column.to_numpy() for column in part)
        alarms += [len(each) - np.searchsorted(np.sort(each), thresholds) for each in (risk[label], risk[~label])]
    true, false = alarms
    harm = thresholds / (1 - thresholds)  # Of a false alarm, as someone who acts at this risk weighs it.
    benefits = {"score": (true - harm * false) / counted, "everyone": prevalence - harm * (1 - prevalence)}
    return pl.DataFrame({"threshold": thresholds, **benefits}).to_dicts()
