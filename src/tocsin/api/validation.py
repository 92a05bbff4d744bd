"""Judging a table of scores."""

from pathlib import Path

from tocsin.api.arguments import Data, Location, check_apart
from tocsin.evaluation import Evaluation, evaluate_scores
from tocsin.outputs import write_json


def evaluate(
    scores: Data, *, json: Location | None = None, label_lead: float | None = None, seed: int = 0
) -> Evaluation:
    """Validate a table of hourly scores from any maker. It needs `stay_id`, `risk`, and `label` or `onset_hour`."""
    check_apart(json, scores)
    evaluation = evaluate_scores(scores, label_lead, seed)
    if json is not None:
        write_json(evaluation, Path(json))
    return evaluation
