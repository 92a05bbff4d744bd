"""Judging a table of scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Unpack

from tocsin.api.arguments import Data, Location, check_file_output, check_seed
from tocsin.api.score_input import score_options, unpack_service
from tocsin.errors import InputError
from tocsin.evaluation.result import Evaluation
from tocsin.evaluation.summary import Detail, evaluate_scores
from tocsin.evaluation.workload import USUAL_BEDS
from tocsin.outputs import check_page_name, write_json, write_text
from tocsin.sources import ReadOptions
from tocsin.sources.service_database import file_name

MAX_BEDS = 10_000


def evaluate(
    scores: Data,
    output: Location | None = None,
    *,
    against: Data | list[Data] | Mapping[str, Data] | None = None,
    json: Location | None = None,
    threshold: float | None = None,
    labels: Data | None = None,
    cohort: Data | None = None,
    definition: Location | None = None,
    columns: Mapping[str, str] | Sequence[str] | None = None,
    label_lead: float | None = None,
    beds: int = USUAL_BEDS,
    show_ids: bool = False,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> Evaluation:
    """Validate a table of scores from any maker. It needs an id and a score, and outcomes from somewhere.

    `output` receives the report, as one HTML file; the result then has its `details` too. `against` is other scores
    of the same stays: a table, a list, or a dictionary by name. `cohort` is the data that was scored. `columns` says
    which column has a role, as in {"risk": "SEPSIS_SCORE"}.
    """
    check_seed(seed)
    others = _named(against)
    if not 1 <= beds <= MAX_BEDS:
        raise InputError(f"--beds must be 1 to {MAX_BEDS:,}, not {beds}.")
    if output is not None:
        check_page_name(Path(output))
    for path in (output, json):
        check_file_output(path, [scores, *others.values(), labels, cohort, reading.get("map")])
    table, cohort = unpack_service(scores, cohort)
    options = score_options(labels=labels, cohort=cohort, definition=definition, columns=columns, reading=reading)
    detail: Detail = "none" if output is None else "with ids" if show_ids else "anonymous"
    evaluation = evaluate_scores(
        table, label_lead, seed, threshold=threshold, against=others, options=options, detail=detail
    )
    if json is not None:
        write_json(evaluation, Path(json))
    if output is not None:
        from tocsin.reports.pages.html import as_html
        from tocsin.reports.validation.page import validation_page

        name = file_name(scores) if isinstance(scores, str | Path) else "this score"
        write_text(as_html(validation_page(evaluation, name, beds)), Path(output))
    return evaluation


def _named(tables: Data | list[Data] | Mapping[str, Data] | None) -> dict[str, Data]:
    """Files go by their names, and frames by their place. So do files whose names would clash."""
    if tables is None:
        return {}
    if isinstance(tables, Mapping):
        return dict(tables)
    named: dict[str, Data] = {}
    for place, table in enumerate(tables if isinstance(tables, list | tuple) else [tables], 2):
        name = Path(table).name if isinstance(table, str | Path) else f"table {place}"
        named[f"{name} (table {place})" if name in named else name] = table
    return named
