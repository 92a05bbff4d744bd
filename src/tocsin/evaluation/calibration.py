"""Whether a risk means what it says, and whether acting on it beats acting on everyone or on no one."""

import numpy as np
import polars as pl
from pydantic import BaseModel

from tocsin.cohort.outcomes import IS_COUNTED
from tocsin.evaluation.operating_point import is_flag
from tocsin.evaluation.resampling import Row, estimates, ratio

NOT_A_PROBABILITY = "risk is not a probability"

_BINS = 10
_THRESHOLDS = 60


class Calibration(BaseModel, frozen=True):
    brier: Row
    reliability: list[Row]  # `mean_risk` and `observed`, in bins of equal count.
    net_benefit: list[Row]  # `threshold`, and true alarms for each hour, net of false ones, for `score` and `everyone`.


def is_probability(hours: pl.DataFrame) -> bool:
    return bool(hours["risk"].is_between(0, 1).all()) and not is_flag(hours)


def calibration(hours: pl.DataFrame, patients: int, seed: int) -> Calibration:
    rows = hours.filter(IS_COUNTED)
    risk, label, owners, abstain = (column.to_numpy() for column in rows["risk", "label", "patient", "abstain"])
    edges = np.unique(np.quantile(risk, np.linspace(0, 1, _BINS + 1)[1:-1]))
    bins = np.searchsorted(edges, risk, "right")
    members = {str(each): bins == each for each in np.unique(bins)}
    statistics = {name: ratio(label & is_in, is_in, owners, patients) for name, is_in in members.items()}
    found = estimates(
        statistics | {"brier": ratio((risk - label) ** 2, np.ones(len(risk)), owners, patients)}, patients, seed
    )

    def figure(name: str, title: str) -> Row:
        return {title + end: found[name + end] for end in ("", "_low", "_high")}

    reliability = [
        {"mean_risk": float(risk[is_in].mean())} | figure(name, "observed") for name, is_in in members.items()
    ]
    thresholds = np.linspace(0, np.clip(np.quantile(risk, 0.995), 2 * label.mean(), 0.95), _THRESHOLDS)
    true, false = (
        len(scores) - np.searchsorted(scores, thresholds)
        for scores in (np.sort(risk[kind & ~abstain]) for kind in (label, ~label))
    )
    harm = thresholds / (1 - thresholds)  # Of a false alarm, as someone who acts at this risk weighs it.
    benefits = {"score": (true - harm * false) / len(risk), "everyone": label.mean() - harm * (1 - label.mean())}
    net_benefit = pl.DataFrame({"threshold": thresholds, **benefits}).to_dicts()
    return Calibration(brier=figure("brier", "brier"), reliability=reliability, net_benefit=net_benefit)
