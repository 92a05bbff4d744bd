"""Whether the gate notices when the charts are wrong."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from tocsin.cohort import Shard
from tocsin.evaluation.resampling import Row
from tocsin.models.composer.model import ComposerModel
from tocsin.models.scoring import score_cohort
from tocsin.studies.composer.trial import Tested

_VALUE = pl.col("value")
_SHIFTS = {
    "None": {},
    "Temperature 3 °C too low": {"temperature": _VALUE - 3},
    "Temperature 2 °C too high": {"temperature": _VALUE + 2},
    "Creatinine, urea and bilirubin 8 times too high": dict.fromkeys(("creatinine", "bun", "bilirubin"), _VALUE * 8),
    "A small child's vital signs": {
        "heart_rate": _VALUE + 45,
        "resp_rate": _VALUE + 14,
        **dict.fromkeys(("sbp", "map", "dbp"), _VALUE * 0.75),
    },
}


def planted_shifts(model: ComposerModel, tested: Tested) -> Iterator[Row]:
    for name, changes in _SHIFTS.items():
        scores = score_cohort(tested.group.cohort.then(partial(_shift, changes)), model, model.horizon_hours)
        status = scores.join(tested.table, on=["stay_id", "hour"], how="semi")["status"]
        yield {"shift": name, "indeterminate": (status == "indeterminate").mean()}


def _shift(changes: dict[str, pl.Expr], shard: Shard) -> Shard:
    changed = [pl.when(pl.col("variable") == name).then(value) for name, value in changes.items()]
    return replace(shard, events=shard.events.with_columns(value=pl.coalesce(*changed, _VALUE)))
