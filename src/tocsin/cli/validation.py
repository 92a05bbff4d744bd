"""Commands that judge a table of scores."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data


@reads_data
def evaluate(
    scores: Annotated[Path, Argument(metavar="SCORES", help="A table with stay_id, risk, and label or onset_hour.")],
    more: Annotated[
        list[Path] | None, Argument(metavar="[MORE...]", help="Other scores of the same stays, to compare it with.")
    ] = None,
    json: o.Json = None,
    threshold: Annotated[
        float | None,
        Option(
            metavar="RISK", help="Alarm from this risk up.", show_default="the table's status, else 80% sensitivity"
        ),
    ] = None,
    cohort: Annotated[
        Path | None, Option(metavar="DATA", help="The data that was scored, to see what followed the false alarms.")
    ] = None,
    label_lead: Annotated[
        float | None,
        Option(
            metavar="HOURS", help="How long before onset the label turns 1.", show_default="the table's own, else 6"
        ),
    ] = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Validate any hourly score, from any maker."""
    from tocsin import api
    from tocsin.reports.evaluation import show_evaluation

    evaluation = api.evaluate(
        scores, against=more, json=json, threshold=threshold, cohort=cohort, label_lead=label_lead, seed=seed, **reading
    )
    show_evaluation(evaluation)
