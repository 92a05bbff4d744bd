"""Some subjects' MEDS rows become a shard."""

import math
from dataclasses import dataclass
from datetime import timedelta

import polars as pl

from tocsin.cohort import Shard
from tocsin.dictionary import LABORATORY, VARIABLES
from tocsin.errors import InputError
from tocsin.sources.assemble import Loss, admission_by_time, assemble
from tocsin.sources.cells import read_numbers
from tocsin.sources.meds.mimic import read_items
from tocsin.sources.meds.stays import admissions_and_stays, stays_from_measurements, with_demographics
from tocsin.sources.settings import ReadSettings

_KIND, _VARIABLE = pl.col("kind"), pl.col("variable")


@dataclass(frozen=True)
class Reading:
    """What is settled once for a whole data set, so that all its shards are read alike."""

    name: str
    codes: pl.DataFrame
    is_mimic: bool
    has_encounters: bool  # Some code marks an admission to hospital or to an ICU.
    has_admission_ids: bool
    settings: ReadSettings


def make_shard(rows: pl.DataFrame, reading: Reading) -> Shard:
    rows = rows.join(reading.codes, on="code")
    unknown = rows.filter(_KIND.is_null()).group_by(pl.col("code").str.extract(r"^([^/]{0,40})")).len().sort("code")
    losses: list[Loss] = [(family, "code not in the dictionary", count) for family, count in unknown.iter_rows()]
    losses.append(("drugs", "not given", rows.filter(_KIND == "dose not given").height))
    rows = rows.drop_nulls("kind")

    if reading.has_encounters:
        # MIMIC-IV charts vital signs only in the ICU.
        only_icu = reading.is_mimic and "icu admission" in reading.codes["kind"]
        spans, stays = admissions_and_stays(rows, only_icu)
    else:
        rows = rows if reading.has_admission_ids else rows.with_columns(admission_id="patient_id")
        spans, stays = stays_from_measurements(rows)
    if (shared := spans.filter(pl.col("admission_id").is_duplicated())).height:
        raise InputError(
            f'{reading.name}: admission "{shared["admission_id"].min()!s}" belongs to several subjects. '
            "Give each admission an id of its own."
        )
    stays = with_demographics(stays, rows, top_code=reading.is_mimic)
    rows = admission_by_time(rows, spans)

    drugs = [_orders(rows), _doses(rows)]
    if reading.is_mimic:
        readings, infusions, comfort_care = read_items(rows, losses)
        stays = stays.drop("comfort_care_at", strict=False).join(comfort_care, on="admission_id", how="left")
        drugs.append(infusions)
    else:
        readings = _measurements(rows, reading.name)
    is_laboratory = _VARIABLE.is_in(LABORATORY)
    known_at = pl.when(is_laboratory).then(pl.col("time") + timedelta(minutes=reading.settings.lab_delay_minutes))
    return assemble(
        reading.name,
        stays,
        readings.with_columns(known_at=known_at),
        pl.concat(drugs, how="diagonal_relaxed"),
        rows.filter(_KIND == "culture").select("admission_id", "time", name="detail"),
        rows.filter(_KIND == "diagnosis").select("admission_id", system="icd" + pl.col("detail"), code="qualifier"),
        losses,
    )


def _measurements(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """A value with no number may be a word of the dictionary's, or a result such as "<0.01"."""
    readings = rows.filter(_KIND == "measurement").with_columns(
        variable="detail", unit=pl.coalesce("unit", "qualifier")
    )
    texts = readings["text"].drop_nulls().unique()
    numbers = read_numbers(texts, ".").with_columns(texts).filter(pl.col("after").fill_null("") == "")
    words = {
        f"{variable.name} {word.lower()}": float(value)
        for variable in VARIABLES.values()
        for value, listed in variable.words.items()
        for word in listed
    }
    worded = (_VARIABLE + " " + pl.col("text").str.strip_chars().str.to_lowercase()).replace_strict(words, default=None)
    readings = readings.join(numbers.select("text", parsed="number"), on="text", how="left")
    # Sites number the levels of consciousness in different ways, so only the words are read.
    number = pl.coalesce(worded, pl.when(_VARIABLE != "acvpu").then(pl.coalesce("number", "parsed")))
    readings = readings.with_columns(number=number, text=pl.coalesce("text", pl.col("number").cast(pl.String)))
    _refuse_unstated_units(readings, name)
    return readings


def _refuse_unstated_units(readings: pl.DataFrame, name: str) -> None:
    """A code with no unit is taken to be in the dictionary's, unless its typical value fits only another."""
    unstated = readings.filter(pl.col("unit").is_null()).drop_nulls("number")
    medians = unstated.group_by("code", "variable").agg(pl.col("number").median()).sort("code")
    for code, variable_name, median in medians.iter_rows():
        variable = VARIABLES[variable_name]
        low, high = variable.usual or (-math.inf, math.inf)
        fitting = [unit for unit, rule in variable.units.items() if low <= (median + rule.shift) * rule.factor <= high]
        if fitting and variable.unit not in fitting:
            raise InputError(
                f'{name}: code "{code}" states no unit, and values around {median:g} are unusual in {variable.unit} '
                f'and could be {fitting[0]}. State the unit in a column called "unit".'
            )


def _orders(rows: pl.DataFrame) -> pl.DataFrame:
    """Each start, with the next stop of the same order and drug."""
    order = ["patient_id", "order_id", "name"]
    marks = rows.filter(_KIND.is_in(["order start", "order stop"])).rename({"detail": "name"}).sort("time")
    marks = marks.with_columns(pl.col("order_id").fill_null(""))
    starts = marks.filter(_KIND == "order start").select(*order, "admission_id", "route", start="time", is_order=True)
    stops = marks.filter(_KIND == "order stop").select(*order, stop="time").drop_nulls("stop")
    return starts.join_asof(
        stops, left_on="start", right_on="stop", by=order, strategy="forward", check_sortedness=False
    )


def _doses(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(_KIND == "dose").select(
        *("admission_id", "route"),
        name=pl.coalesce("description", "detail"),
        start="time",
        dose="number",
        dose_unit="unit",
        is_order=False,
    )
