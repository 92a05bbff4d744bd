"""Judging a table of scores."""

from collections.abc import Mapping
from pathlib import Path
from typing import Unpack

from tocsin.api.arguments import Data, Location, check_apart, read
from tocsin.errors import InputError
from tocsin.evaluation import Evaluation, evaluate_scores
from tocsin.outputs import write_json
from tocsin.sources import ReadOptions, ReadSettings


def evaluate(
    scores: Data,
    *,
    against: Data | list[Data] | Mapping[str, Data] | None = None,
    json: Location | None = None,
    threshold: float | None = None,
    cohort: Data | None = None,
    label_lead: float | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> Evaluation:
    """Validate a table of hourly scores from any maker. It needs `stay_id`, `risk`, and `label` or `onset_hour`.

    `against` is other scores of the same stays: a table, a list, or a dictionary by name. `cohort` is the data that
    was scored, which shows what followed the false alarms.
    """
    others = _named(against)
    check_apart(json, [scores, *others.values(), cohort, reading.get("map")])
    if cohort is None and ReadSettings(**reading) != ReadSettings():
        raise InputError(
            "--map, --timezone, --date-order and --lab-delay are for reading --cohort, which is not given."
        )
    scored = None if cohort is None else read(cohort, reading)
    evaluation = evaluate_scores(scores, label_lead, seed, threshold=threshold, against=others, cohort=scored)
    if json is not None:
        write_json(evaluation, Path(json))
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
