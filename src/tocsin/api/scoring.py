"""Training a model, and scoring with one."""

from functools import partial
from pathlib import Path
from typing import Unpack

import polars as pl

from tocsin.api.arguments import Data, Location, check_choice, check_table_output, read, read_several
from tocsin.api.losses import map_reporting_losses
from tocsin.models import TRAINABLE, BoostedModel, Model, load_model, save_model, train_boosted
from tocsin.models.boosted.presets import PRESETS
from tocsin.models.folder import MANIFEST
from tocsin.models.scoring import score_shard, score_table
from tocsin.outputs import check_replaceable, write_table
from tocsin.sources import ReadOptions


def train(
    data: Data | list[Data],
    output: Location | None = None,
    *,
    model: str = "boosted",
    preset: str = "default",
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> BoostedModel:
    """Fit, calibrate and set the threshold on labelled stays. The result can be passed to `score`."""
    check_choice("--model", model, TRAINABLE)
    check_choice("--preset", preset, PRESETS)
    if output is not None:
        check_replaceable(Path(output), MANIFEST)
    trained = train_boosted(read_several(data, reading), preset, seed)
    if output is not None:
        save_model(trained, Path(output))
    return trained


def score(
    data: Data,
    output: Location | None = None,
    *,
    model: Model | Location | None = None,
    **reading: Unpack[ReadOptions],
) -> pl.DataFrame:
    """Risk, status, alert and reason for every hour of every stay.

    `model` is a bedside score such as "news2", a model folder, or what `train` returned. The default is bundled.
    """
    check_table_output(output, data)
    scorer = load_model(model) if model is None or isinstance(model, str | Path) else model
    cohort = read(data, reading)
    table = score_table(cohort, map_reporting_losses(cohort, partial(score_shard, model=scorer), "Scoring"))
    if output is not None:
        write_table(table, Path(output))
    return table
