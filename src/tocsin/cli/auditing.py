"""The command that audits a score."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from tocsin.cli import options as o
from tocsin.cli.reading import reads_data
from tocsin.errors import InputError


@reads_data
def audit(
    scores: Annotated[
        str | None,
        Argument(metavar="[SCORES]", help="A table of risks and outcomes. Before any model exists, give --cohort."),
    ] = None,
    spec: Annotated[Path | None, Option(metavar="FILE", help="The committee's specification.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="DIR", help="The folder for the card.")] = None,
    init: Annotated[Path | None, Option(metavar="FILE", help="Write a specification to fill in, and stop.")] = None,
    unit: Annotated[Literal["stay", "hour"], Option(help="What the error rates count.")] = "stay",
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="The model that made the scores, for its facts.")
    ] = None,
    cohort: o.ScoreCohort = None,
    labels: o.ScoreLabels = None,
    definition: o.Definition = None,
    column: o.Column = None,
    label_lead: o.LabelLead = None,
    seed: o.Seed = 0,
    **reading: Any,
) -> None:
    """Audit a score's fairness, and write its card.

    The exit status is 1 if a ceiling is breached or could not be checked.
    """
    from tocsin import api
    from tocsin.reports.terminal import say

    if init is not None:
        if scores or spec or output or cohort:
            raise InputError("--init only writes a specification. Give it alone, and audit once that is filled in.")
        api.init_specification(init)
        say(f"Wrote {init}. Have the committee fill it in, then run: tocsin audit SCORES --spec {init} -o card")
        return
    if spec is None or output is None:
        raise InputError("An audit needs --spec FILE and -o DIR. To start a specification: tocsin audit --init FILE.")

    from tocsin.reports.card.conclusions import conclusions
    from tocsin.reports.pages.plain import show_section

    table: dict[str, Any] = {"labels": labels, "definition": definition, "columns": column, "label_lead": label_lead}
    card = api.audit(scores, output, spec=spec, unit=unit, model=model, cohort=cohort, seed=seed, **table, **reading)
    show_section(conclusions(card))
    say(f"Wrote the card to {output}. Open {output / 'card.html'}.")
    if card.verdict in ("breach", "incomplete"):
        raise typer.Exit(1)
