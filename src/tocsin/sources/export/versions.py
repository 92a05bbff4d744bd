"""Telling an export's corrections and retractions from its other rows."""

import polars as pl

from tocsin.cohort.tables import EVENTS, conform
from tocsin.dictionary import LABORATORY
from tocsin.errors import InputError
from tocsin.sources.assemble import Loss
from tocsin.sources.settings import ReadSettings

_MOMENT = ["admission_id", "variable", "time"]
_RESULT = ["admission_id", "variable", "source_id"]
_TIME, _KNOWN_AT, _RETRACTED, _ID = pl.col("time"), pl.col("known_at"), pl.col("retracted"), pl.col("source_id")


def known_at(settings: ReadSettings) -> pl.Expr:
    delay = pl.duration(seconds=pl.col("variable").is_in(LABORATORY) * round(settings.lab_delay_minutes * 60))
    return _KNOWN_AT.fill_null(_TIME + delay)


def as_events(results: pl.DataFrame, settings: ReadSettings, name: str) -> tuple[pl.DataFrame, list[Loss]]:
    """Events from the results of whole admissions, and a count of the repeats that were left out."""
    could_repeat = results.select(_MOMENT).hash_rows().n_unique() < results.height
    results = results.cast({pl.Categorical: pl.String})
    if results["retracted"].any():
        # A retraction that does not say when it was made is the last word.
        last = known_at(settings).max().over(_MOMENT)
        results = results.with_columns(_KNOWN_AT.fill_null(pl.when(_RETRACTED).then(last)))
    results = results.with_columns(known_at(settings))
    if results["source_id"].count():
        results = _tell_apart(results)
    if results["retracted"].any():
        results = _retract(results)
    events = conform(results, EVENTS)
    distinct = events.unique(maintain_order=True) if could_repeat else events
    _check_versions(distinct, name)
    counts = events["variable"].value_counts().join(distinct["variable"].value_counts(), on="variable")
    return distinct, [(variable, "repeated", before - after) for variable, before, after in counts.rows()]


def _tell_apart(results: pl.DataFrame) -> pl.DataFrame:
    """An id that covers several times is that of a panel or a flowsheet, unless the status calls one a correction."""
    is_shared = _TIME.filter(~_RETRACTED, ~pl.col("corrected")).n_unique().over(_RESULT) > 1
    return results.with_columns(source_id=pl.when(is_shared).then(pl.format("{} at {}", _ID, _TIME)).otherwise(_ID))


def _retract(results: pl.DataFrame) -> pl.DataFrame:
    """With no id, a retraction takes back the results at its time: only its own value, if that is there."""
    results = results.with_row_index("row")
    loose = results.filter(_RETRACTED, _ID.is_null())
    earlier = results.filter(~_RETRACTED).select(
        *_MOMENT, its_row="row", its_id=_ID, its_value="value", since=_KNOWN_AT
    )
    pairs = loose.join(earlier, on=_MOMENT).filter(pl.col("since") <= _KNOWN_AT)
    is_same = pl.col("value").eq_missing(pl.col("its_value"))
    # Another value that arrives together with the retraction is its replacement.
    is_other = pl.col("value").is_null() | (pl.col("since") < _KNOWN_AT)
    made_up = pl.format("{} at {}, known {}", pl.col("its_value").fill_null(float("nan")), _TIME, "since")
    pairs = pairs.filter(is_same | (is_other & ~is_same.any().over("row")))
    pairs = pairs.with_columns(source_id=pl.coalesce("its_id", made_up))

    ids = pairs.select(row="its_row", given=_ID).unique()
    others = results.join(pairs, on="row", how="anti").join(ids, on="row", how="left")
    results = pl.concat([others.with_columns(_ID.fill_null(pl.col("given"))), pairs], how="diagonal")
    return results.with_columns(
        *(pl.when(~_RETRACTED).then(column).alias(column) for column in ("value", "converted", "written")),
        rejected=pl.when(_RETRACTED).then(pl.lit("retracted")).otherwise("rejected"),
    )


def _check_versions(events: pl.DataFrame, name: str) -> None:
    versions = events.drop_nulls(["source_id", "value"]).select(*_RESULT, "known_at")
    clashes = versions.filter(versions.is_duplicated())
    if clashes.height:
        raise InputError(
            f'{name}: result "{clashes["source_id"].min()!s}" has two values, and nothing says which came later. '
            'Add a "known_at" column, or keep only the final value.'
        )
