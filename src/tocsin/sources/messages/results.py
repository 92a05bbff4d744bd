"""Readings, with their repeats, corrections and retractions put in order."""

import polars as pl

from tocsin.dictionary import ARTERIAL_ONLY, LABORATORY
from tocsin.sources.assemble import Loss
from tocsin.wire.codes import kind_of
from tocsin.wire.records import Status

_RESULT = ["patient_id", "source_id", "variable"]
_CONTENT = ["time", "number", "text", "unit", "rejected"]
_AMENDS = pl.col("status") >= Status.CORRECTED


def without(rows: pl.DataFrame, unwanted: pl.Expr, what: str, reason: str, losses: list[Loss]) -> pl.DataFrame:
    kept = rows.filter(~unwanted.fill_null(False))
    losses.append((what, reason, rows.height - kept.height))
    return kept


def settle_readings(readings: pl.DataFrame, specimens: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    readings = from_blood(readings, specimens, losses)
    readings = _spread_retractions(_adopt(readings))
    anonymous = readings.filter(pl.col("source_id").is_null())
    distinct = anonymous.sort("known_at", "encounter").unique(["patient_id", "variable", *_CONTENT], keep="first")
    losses.append(("measurements", "repeated", anonymous.height - distinct.height))
    return pl.concat([distinct, _versions(readings.drop_nulls("source_id"), losses)])


def from_blood(readings: pl.DataFrame, specimens: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    readings = readings.join(
        specimens.select("patient_id", "specimen_key", "kind"), on=["patient_id", "specimen_key"], how="left"
    )
    readings = readings.with_columns(kind=pl.concat_str("kind", "specimen", separator=" ", ignore_nulls=True))
    kinds = {text: kind_of(text, "specimen") for text in readings["kind"].unique()}
    kind, variable = pl.col("kind").replace_strict(kinds, default=None, return_dtype=pl.String), pl.col("variable")
    readings = without(readings, variable.is_in(LABORATORY) & (kind == "not_blood"), "results", "not of blood", losses)
    is_venous = variable.is_in(ARTERIAL_ONLY) & (kind == "venous")
    return without(readings, is_venous, "blood gases", "not known to be arterial", losses).drop("kind")


def _adopt(readings: pl.DataFrame) -> pl.DataFrame:
    """A correction whose time differs from the original's is still about it, if its series has just one original."""
    series = ["patient_id", "series", "variable"]
    originals = (
        readings.filter(~_AMENDS).drop_nulls("series").group_by(series).agg(original=pl.col("source_id").unique())
    )
    only = originals.filter(pl.col("original").list.len() == 1).with_columns(pl.col("original").list.first())
    adopted = pl.coalesce(pl.when(_AMENDS).then("original"), "source_id")
    return readings.join(only, on=series, how="left").with_columns(source_id=adopted).drop("original")


def _spread_retractions(readings: pl.DataFrame) -> pl.DataFrame:
    """A retraction that names no variable withdraws every reading of its series."""
    named, series = readings.drop_nulls("variable"), ["patient_id", "series"]
    targets = named.filter(pl.col("status") != Status.RETRACTED).select(*_RESULT, "series", "time").unique()
    whole = readings.filter(pl.col("variable").is_null()).drop("source_id", "variable", "time")
    spread = whole.join(targets, on=series).join(
        named.filter(pl.col("status") == Status.RETRACTED), on=_RESULT, how="anti"
    )
    return pl.concat([named, spread], how="diagonal")


def _versions(readings: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    known_at = pl.col("known_at")
    # An amendment with no time of its own comes after everything else that is known of the result.
    readings = readings.with_columns(
        known_at.fill_null(pl.when(_AMENDS).then(known_at.max().over(_RESULT))),
        pl.col("time").fill_null(pl.col("time").max().over(_RESULT)),
    ).with_columns(known_at=pl.max_horizontal("known_at", "time"))
    readings = readings.sort(*_RESULT, pl.max_horizontal("known_at", "updated_at"), "status", *_CONTENT, "encounter")
    # Where `known_at` is the time of receipt, an old version can arrive after the one that replaced it.
    rank = pl.col("updated_at").dt.epoch("us") * len(Status) + pl.col("status")
    readings = without(readings, rank < rank.cum_max().over(_RESULT), "measurements", "already replaced", losses)
    # HL7 stamps the message and not the result, so an old version that is sent again looks new.
    is_resent = ~_AMENDS & pl.col("series").ne_missing(pl.col("source_id")) & _AMENDS.cum_max().over(_RESULT)
    if readings.select(_AMENDS.any()).item():
        is_resent &= ~pl.struct(*_RESULT, *_CONTENT).is_first_distinct()
        readings = without(readings, is_resent, "measurements", "already replaced", losses)
    is_later = pl.all_horizontal(pl.col(name) == pl.col(name).shift() for name in _RESULT).fill_null(False)
    # Versions are told apart within an admission, so all must name the same encounter.
    readings = readings.with_columns(pl.col("encounter").drop_nulls().last().over(_RESULT))
    is_same = pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in _CONTENT)
    readings = without(readings, is_later & is_same, "measurements", "repeated", losses)
    # `issued` often stays as it was when a value is changed.
    stamped = pl.when(is_later).then(pl.max_horizontal("known_at", "updated_at")).otherwise(known_at)
    readings = readings.with_columns(known_at=stamped).with_columns(known_at.cum_max().over(_RESULT))
    is_replaced = (is_later & (known_at == known_at.shift()) & (pl.col("status") != Status.RETRACTED)).shift(-1)
    return without(readings, is_replaced, "measurements", "replaced as soon as it was known", losses)
