"""What there is to audit: a table of scores or, before any model exists, outcomes alone."""

from dataclasses import replace
from typing import Any

import polars as pl

from tocsin.audit.groups import by_site
from tocsin.audit.population import Source
from tocsin.audit.run import Evidence
from tocsin.audit.spurious import early_means
from tocsin.cohort import Cohort
from tocsin.dictionary import plain
from tocsin.errors import InputError
from tocsin.evaluation.reading.columns import IDS, find_roles
from tocsin.evaluation.reading.rows import open_scores
from tocsin.evaluation.score_table import ScoreOptions, ScoreTable, read_scores

_LIKE_SCORES = ("status", "alert", "news2")


def read_evidence(scores: Any, label_lead: float | None, options: ScoreOptions, source: Source) -> Evidence:
    """With no `scores`, the options must have a cohort."""
    ids = {plain(options.columns[role]) for role in IDS if role in options.columns}
    if named := [group for group in options.groups if plain(group) in ids]:
        raise InputError(f'groups: "{named[0]}" identifies patients or stays, and a card holds no identifier.')

    table, has_scores = _read(scores, label_lead, options)
    (first_step, given), *later = table.flow
    flow = [(f"Stays {first_step}" if has_scores else "Stays in the data", given)]
    flow += [(f"Of those, {step}", left) for step, left in later]
    # With one row for each stay, no hour of onset is needed or assumed.
    is_hourly = table.hours.height > table.stays.height
    notes = [note for note in table.notes if is_hourly or "--label-lead" not in note]

    features = None
    if has_scores and options.cohort and not isinstance(by_site(table.stays), str):
        features = early_means(options.cohort, table.stays)
    source = source.model_copy(update={"outcome_definition": table.reference.outcomes if table.reference else None})
    return Evidence(
        table.hours, table.stays, flow, notes, has_scores, source, features=features, hides_sepsis=table.hides_sepsis
    )


def _read(scores: Any, label_lead: float | None, options: ScoreOptions) -> tuple[ScoreTable, bool]:
    """The table, and whether it has scores. Outcomes alone get a risk of 0, so that they are read as any table is."""
    if scores is None and options.cohort:
        outcomes, roles = _every_hour(options.cohort), {}
    else:
        try:
            return read_scores(scores, label_lead, True, options), True
        except InputError:
            if (found := _without_risk(scores, options)) is None:
                raise
        outcomes, roles = found, dict(options.columns)
    blank = outcomes.with_columns(risk=0.0)
    return read_scores(blank, label_lead, True, replace(options, columns=roles | {"risk": "risk"})), False


def _every_hour(cohort: Cohort) -> pl.DataFrame:
    stays = pl.concat(cohort.map(lambda shard: shard.stays, "Reading"))
    return stays.select("stay_id", hour=pl.int_ranges("first_hour", pl.col("last_hour") + 1)).explode("hour")


def _without_risk(source: Any, options: ScoreOptions) -> pl.DataFrame | None:
    """The table, if it is one of outcomes with no risk."""
    table = open_scores(source, options)
    columns, name = table.columns, table.name
    roles = find_roles(columns, options.columns, name)
    if "risk" in roles or options.columns.get("risk"):
        return None
    # A score under an unknown name must not go unaudited while the command reports success.
    known = {plain(column) for column in (*roles.values(), *options.groups)}
    doubtful = [column for column in columns if plain(column) not in known or column in map(roles.get, _LIKE_SCORES)]
    if doubtful and "risk" not in options.columns:
        raise InputError(
            f"{name}: there is no risk column, but there is {', '.join(doubtful[:40])}. Name the score with "
            "--column risk=NAME, or say that there is none with --column risk=."
        )
    return pl.concat(table.batches())
