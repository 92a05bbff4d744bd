"""Readings, from eICU tables whose offsets have become times."""

from collections.abc import Callable

import polars as pl

from tocsin.cohort.tables import conform
from tocsin.dictionary.items import item_file, map_items
from tocsin.sources.assemble import READINGS, Loss
from tocsin.sources.eicu.layout import ITEMS, KEY

# Such as "40", "40%", "<0.02" and "4-->(E4) spontaneous".
_NUMBER = r"^\s*[<>]?=?\s*(-?\d*\.?\d+)\s*(?:%|-->.*)?$"

# The most that an ordinary flowmeter gives.
_MAX_PLAIN_FLOW = 15

_GCS_PARTS = ["gcs_eye", "gcs_verbal", "gcs_motor"]

_variable, _number = pl.col("variable"), pl.col("number")


def readings(load: Callable[[str], pl.DataFrame], stays: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """`load` gives a table by its name."""

    def charted(table: str, item: str | pl.Expr, text: str, time: str, known_at: str) -> pl.DataFrame:
        rows = load(table).select("admission_id", item=item, text=text, time=time, known_at=known_at)
        return _mapped(rows.with_columns(number=_number_in("text")), table, losses)

    name = pl.col("nursingchartcelltypevalname")
    nurses_item = pl.when(name == "Value").then("nursingchartcelltypevallabel").otherwise(name)
    nurses = charted("nursecharting", nurses_item, "nursingchartvalue", "nursingchartoffset", "nursingchartentryoffset")
    breathing = charted(
        "respiratorycharting", "respchartvaluelabel", "respchartvalue", "respchartoffset", "respchartentryoffset"
    )
    weights = stays.select("admission_id", time="time_zero", variable=pl.lit("weight"), number="admissionweight")
    parts = [
        _without_needless_totals(_without_unclear_flows(nurses, losses), losses),
        # A ventilator's setting stands for the ventilator.
        breathing.with_columns(number=pl.when(_variable == "ventilated").then(_number.sign()).otherwise(_number)),
        charted("careplangeneral", "cplgroup", "cplitemvalue", "cplitemoffset", "cplitemoffset"),
        _monitored(load("vitalperiodic"), "vitalperiodic"),
        _monitored(load("vitalaperiodic"), "vitalaperiodic"),
        _laboratory(load("lab"), losses),
        _intake_and_output(load("intakeoutput"), losses),
        weights.drop_nulls("number"),
    ]
    return pl.concat(conform(part, READINGS) for part in parts)


def _number_in(column: str) -> pl.Expr:
    return pl.col(column).str.extract(_NUMBER).cast(pl.Float64, strict=False)


def _mapped(rows: pl.DataFrame, table: str, losses: list[Loss]) -> pl.DataFrame:
    mapped, unmapped = map_items(rows, ITEMS, table)
    losses.append((table, "item not in the dictionary", unmapped.height))
    return mapped


def _monitored(rows: pl.DataFrame, table: str) -> pl.DataFrame:
    long = pl.concat(
        rows.select("admission_id", time="observationoffset", variable=pl.lit(variable), number=column)
        for variable, columns in item_file(ITEMS)[table].items()
        for column in columns
    )
    # A saturation of 1 from a monitor is a loose probe, and no fraction.
    return long.drop_nulls("number").with_columns(unit=pl.when(_variable == "spo2").then(pl.lit("%")))


def _laboratory(lab: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    result = [KEY, "labname", "labresultoffset"]
    rows = lab.select(
        "admission_id",
        item="labname",
        time="labresultoffset",
        known_at="labresultrevisedoffset",
        number=pl.coalesce("labresult", _number_in("labresulttext")),
        text="labresulttext",
        unit="labmeasurenamesystem",
        # A revision is another row for the same test and time of drawing.
        source_id=pl.when(pl.len().over(result) > 1).then(pl.concat_str(result, separator=" ")),
    )
    # FiO2 is said to be a percentage even where it is a fraction.
    return _mapped(rows, "lab", losses).with_columns(unit=pl.when(_variable != "fio2").then("unit"))


def _intake_and_output(rows: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    kind = pl.coalesce(
        pl.when(pl.col("cellpath").str.contains(f"(?i){rule['pattern']}")).then(pl.lit(rule["variable"] or ""))
        for rule in item_file(ITEMS)["intakeoutput"]
    )
    kinds = rows.select("cellpath").unique().with_columns(variable=kind).filter(_variable != "")
    known = rows.join(kinds, on="cellpath")
    losses.append(("intakeoutput", "item not in the dictionary", rows.height - known.height))
    return known.rename(
        {"intakeoutputoffset": "time", "intakeoutputentryoffset": "known_at", "cellvaluenumeric": "number"}
    )


def _without_unclear_flows(nurses: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """One item holds flows and concentrations, and 40 may be either."""
    clear = nurses.remove(_variable == "oxygen_flow", (_number > _MAX_PLAIN_FLOW) | _number.is_between(0, 1, "none"))
    losses.append(("oxygen_flow", "may be a flow or a concentration", nurses.height - clear.height))
    return clear


def _without_needless_totals(nurses: pl.DataFrame, losses: list[Loss]) -> pl.DataFrame:
    """A GCS total hides the 1 that most hospitals give a patient with a tube for speech. Its parts show it."""
    moment = ["admission_id", "time"]
    parts = nurses.filter(_variable.is_in(_GCS_PARTS), _number.is_not_null()).group_by(moment).agg(_variable.n_unique())
    complete = parts.filter(_variable == len(_GCS_PARTS)).with_columns(variable=pl.lit("gcs"))
    kept = nurses.join(complete, on=[*moment, "variable"], how="anti")
    losses.append(("gcs", "its three parts are read instead", nurses.height - kept.height))
    return kept
