"""Commands that judge a table of scores."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from tocsin.cli import options as o


def evaluate(
    scores: Annotated[Path, Argument(metavar="SCORES", help="A table with stay_id, risk, and label or onset_hour.")],
    json: o.Json = None,
    label_lead: Annotated[
        float | None,
        Option(
            metavar="HOURS", help="How long before onset the label turns 1.", show_default="the table's own, else 6"
        ),
    ] = None,
    seed: o.Seed = 0,
) -> None:
    """Validate any hourly score, from any maker."""
    from tocsin import api
    from tocsin.reports.evaluation import show_evaluation

    show_evaluation(api.evaluate(scores, json=json, label_lead=label_lead, seed=seed))
