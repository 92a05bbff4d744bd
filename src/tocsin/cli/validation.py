"""Commands that judge a table of scores."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data


@reads_data
def evaluate(
    scores: Annotated[
        str,
        Argument(
            metavar="SCORES", help="A table with an id, a score, and an hour or a time; or the service's database."
        ),
    ],
    more: Annotated[
        list[Path] | None, Argument(metavar="[MORE...]", help="Other scores of the same stays, to compare it with.")
    ] = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Write the report to this .html file.")] = None,
    json: o.Json = None,
    threshold: Annotated[
        float | None,
        Option(
            metavar="RISK",
            help="Alarm from this risk up.",
            show_default="the table's status, else one that catches 80%",
        ),
    ] = None,
    labels: o.ScoreLabels = None,
    cohort: o.ScoreCohort = None,
    definition: o.Definition = None,
    column: o.Column = None,
    label_lead: o.LabelLead = None,
    beds: Annotated[int, Option(metavar="N", help="The size of the unit that the report counts alerts for.")] = 20,
    show_ids: Annotated[bool, Option("--show-ids", help="Name the report's example stays by their ids.")] = False,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Validate any sepsis score, from any maker."""
    from tocsin import api
    from tocsin.reports.evaluation import show_evaluation
    from tocsin.reports.terminal import say

    table: dict[str, Any] = {
        "labels": labels,
        "cohort": cohort,
        "definition": definition,
        "columns": column,
        "label_lead": label_lead,
    }
    report: dict[str, Any] = {"json": json, "threshold": threshold, "beds": beds, "show_ids": show_ids, "seed": seed}
    show_evaluation(api.evaluate(scores, output, against=more, **table, **report, **reading))
    if output:
        say(f"Wrote {output}.")
