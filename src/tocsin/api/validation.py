"""Judging scores, and the studies that make scores to judge."""

from pathlib import Path
from typing import Unpack

from tocsin.api.arguments import Data, Location, check_apart, check_choice, check_table_output, read_several
from tocsin.cohort.outcomes import HORIZON_HOURS
from tocsin.evaluation import Evaluation, evaluate_scores
from tocsin.models import TRAINABLE
from tocsin.models.boosted.presets import PRESETS
from tocsin.outputs import write_json, write_table
from tocsin.sources import ReadOptions
from tocsin.studies.cross_validation import CrossValidation, cross_validate


def evaluate(
    scores: Data, *, json: Location | None = None, label_lead: float = HORIZON_HOURS, seed: int = 0
) -> Evaluation:
    """Validate a table of hourly scores from any maker. It needs `stay_id`, `risk`, and `label` or `onset_hour`."""
    check_apart(json, scores)
    evaluation = evaluate_scores(scores, label_lead, seed)
    if json is not None:
        write_json(evaluation, Path(json))
    return evaluation


def study(
    name: str,
    data: Data | list[Data],
    output: Location | None = None,
    *,
    json: Location | None = None,
    model: str = "boosted",
    preset: str = "default",
    folds: int = 5,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> CrossValidation:
    """Run a study. "cross-validation" scores each patient with a model that was fitted wholly without them.

    `output` receives those scores, and `json` their evaluation.
    """
    check_choice("The study", name, ["cross-validation"])
    check_choice("--model", model, TRAINABLE)
    check_choice("--preset", preset, PRESETS)
    for source in data if isinstance(data, list | tuple) else [data]:
        check_table_output(output, source)
        check_apart(json, source)
    result = cross_validate(read_several(data, reading), preset, folds, seed)
    if output is not None:
        write_table(result.scores, Path(output))
    if json is not None:
        write_json(result.evaluation, Path(json))
    return result
