"""A bedside score used as a model. Its `risk` is the points, not a probability."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tocsin.alerting import AlertPolicy
from tocsin.arrays import Integers
from tocsin.clinical.bedside import BEDSIDE_SCORES, BedsideScore
from tocsin.cohort.grid import Grid
from tocsin.cohort.outcomes import HORIZON_HOURS
from tocsin.models.abstention import Check
from tocsin.models.contract import Prediction


@dataclass(frozen=True)
class BedsideModel:
    model_id: str
    check: Check | None = None
    horizon_hours: int = HORIZON_HOURS
    definition: None = None

    @property
    def policy(self) -> AlertPolicy:
        return AlertPolicy(BEDSIDE_SCORES[self.model_id].high_at)

    @property
    def trained_on(self) -> pl.Series:
        return pl.Series(dtype=pl.UInt64)

    def predict(self, grid: Grid) -> Prediction:
        score = BEDSIDE_SCORES[self.model_id]
        points = score.points(grid)
        worst = points.fill_null(0).max_horizontal().to_numpy()
        return Prediction(
            risk=points.select(score.total).to_series().to_numpy().astype(np.float64),
            explain=partial(_explain, score, points),
            escalate=worst >= score.part_escalates_at if score.part_escalates_at else None,
        )


def bedside_model(name: str, borrowed: Check | None) -> BedsideModel:
    """A score has no training stays, so it takes a trained model's check, for the variables that it reads itself."""
    if borrowed is None:
        return BedsideModel(name)
    inputs = {each.partition("_scale")[0] for part in BEDSIDE_SCORES[name].parts.values() for each in part}
    variables = tuple(each for each in borrowed.variables if each in inputs)
    return BedsideModel(name, borrowed.model_copy(update={"variables": variables}))


def _explain(score: BedsideScore, points: pl.DataFrame, rows: Integers) -> list[str]:
    scoring = [pl.when(pl.col(part) > 0).then(pl.format(f"{part} +{{}}", pl.col(part))) for part in score.parts]
    parts = pl.concat_str(scoring, separator=", ", ignore_nulls=True)
    missing = ("; not charted: " + score.missing).fill_null("")
    return (
        points[rows]
        .select(pl.format(f"{score.title} {{}}: {{}}{{}}", score.total, parts, missing))
        .to_series()
        .to_list()
    )
