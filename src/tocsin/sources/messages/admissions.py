"""Giving every row an admission, and every admission its stays."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from operator import itemgetter
from typing import Any

import polars as pl

from tocsin.cohort.hours import MAX_STAY_HOURS
from tocsin.cohort.tables import STAYS, TIME
from tocsin.sources.assemble import BEFORE_ADMISSION, CULTURES_BEFORE_ADMISSION, Loss, admission_by_time
from tocsin.sources.messages.encounters import Encounter, admissions_of
from tocsin.wire.records import StayChange, Step

# Where no discharge is known, a silence this long ends the stay.
SILENCE = timedelta(days=14)
_OUTPATIENT_VISIT = timedelta(hours=24)
# A little under the limit, which leaves room for the last result to come back.
_LONGEST = timedelta(hours=MAX_STAY_HOURS - 48)

_IDS: dict[str, Any] = {"patient_id": pl.String, "admission_id": pl.String}
_SPANS = {**_IDS, "opens": TIME, "closes": TIME, "is_outpatient": pl.Boolean, "heard_at": TIME}
_LINKS = {**_IDS, "encounter": pl.String, "charted_in": pl.String}
_NUMBER = r"_v([0-9]{1,9})$"
_NAMED = ("admission_id", "encounter", "charted_in")
_TIME, _ADMISSION = pl.col("time"), pl.col("admission_id")


def admit(rows: pl.DataFrame, changes: pl.DataFrame, losses: list[Loss]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The stays, and the rows with `admission_id` and `placed_by_time`.

    `rows` has `patient_id`, `encounter`, `time` and `is_reading`. Both frames have `own_id`, which names a stay
    that has no encounter.
    """
    stays, spans, links = _from_encounters(_numbered(changes), rows, losses)
    rows = rows.join(links, on=["patient_id", "encounter"], how="left").with_columns(placed_by_time=False)
    rows = _without_strays(_by_name_or_time(rows, spans), spans)
    # First the encounters that are named but not described, then the patient as the stay.
    for name in ("encounter", "own_id"):
        rows, found = _episodes(rows, name, spans["admission_id"])
        rows = _by_time(rows, found) if name == "encounter" else rows
        stays = pl.concat([stays, found.select(*_IDS, stay_id="admission_id", time_zero="opens")], how="diagonal")
    # A culture from a clinic can still be the one that an antibiotic on admission answers.
    spans_ahead = spans.filter(~pl.col("is_outpatient")).with_columns(
        opens=pl.col("opens") - CULTURES_BEFORE_ADMISSION, closes="opens"
    )
    rows = pl.concat(
        [rows.filter("is_reading"), admission_by_time(rows.filter(~pl.col("is_reading")), spans_ahead)], how="diagonal"
    )

    visits = spans.filter("is_outpatient")["admission_id"]
    idle = visits.filter(~visits.is_in(rows.filter("is_reading")["admission_id"].drop_nulls().implode()))
    losses.append(("encounters", "outpatient, with no measurement", len(idle)))
    return stays.filter(~_ADMISSION.is_in(idle.implode())), rows


def _numbered(changes: pl.DataFrame) -> pl.DataFrame:
    """Changes with no visit number belong to one encounter until a discharge is followed by a new arrival."""
    changes = changes.sort("patient_id", "known_at", "step", "time", pl.all(), nulls_last=False)
    unnamed = changes.filter(pl.col("encounter").is_null())
    step = pl.col("step")
    last_move = pl.when(step == Step.MOVE).then(_TIME).cum_max().forward_fill().over("patient_id")
    is_resent = (
        (step == Step.DISCHARGE) & ~pl.struct("patient_id", "step", "time").is_first_distinct() & (last_move > _TIME)
    )
    unnamed = (
        unnamed.with_columns(is_resent=is_resent)
        .filter(~pl.col("is_resent").any().over("patient_id", "known_at"))
        .drop("is_resent")
    )
    discharges = (step == Step.DISCHARGE).cum_sum().cast(pl.Int64) - (step == Step.UNDO_DISCHARGE).cum_sum()
    # A message's changes share their known_at, and so their encounter.
    unnamed = unnamed.with_columns(visit=pl.when(step == Step.MOVE).then(discharges).over("patient_id"))
    unnamed = unnamed.with_columns(pl.col("visit").max().over("patient_id", "known_at"))
    visit = pl.col("visit").forward_fill().fill_null(0).over("patient_id")
    unnamed = unnamed.with_columns(encounter=_nth(pl.col("own_id"), visit + 1)).drop("visit")
    return pl.concat([changes.drop_nulls("encounter"), unnamed]).sort("patient_id", maintain_order=True)


def _nth(name: pl.Expr, number: pl.Expr) -> pl.Expr:
    """With a v for visit, since name_2 is the second stay of the first admission."""
    return pl.when(number <= 1).then(name).otherwise(pl.format("{}_v{}", name, number))


def _from_encounters(changes: pl.DataFrame, rows: pl.DataFrame, losses: list[Loss]) -> list[pl.DataFrame]:
    ids, known_at = ["patient_id", "encounter"], pl.col("known_at")
    heard = changes.group_by(ids).agg(first_heard=known_at.min(), last_heard=known_at.max())
    heard_at = {(patient, key): time for patient, key, _, time in heard.iter_rows()}
    # One reading from a monitor whose clock was reset must not start the stay years ago.
    first = pl.coalesce(_TIME.filter(pl.col("first_heard") - SILENCE <= _TIME).min(), _TIME.min())
    firsts = rows.filter("is_reading").join(heard, on=ids).group_by(ids).agg(first)
    first_reading = {(patient, key): time for patient, key, time in firsts.iter_rows()}
    stays: list[dict[str, Any]] = []
    spans, links = [], []
    for patient, history in groupby(changes.select("patient_id", *StayChange._fields[1:]).iter_rows(), itemgetter(0)):
        admissions = admissions_of(StayChange(*change) for change in history)
        for key, admission in admissions.items():
            if key != admission.key:
                continue
            opens = admission.opens or first_reading.get((patient, key))
            if opens and admission.closes and admission.closes < opens:
                losses.append(("discharge times", "before the admission", 1))
                admission.end = None
            found = list(_stays(patient, admission, opens)) if opens else []
            if opens is None or (admission.closes or (found[-1]["time_zero"] if found else opens)) - opens > _LONGEST:
                losses.append(("encounters", "over the limit for a stay" if found else "no start", 1))
                continue
            stays += found
            spans.append(
                (patient, admission.id, opens, admission.closes, admission.is_outpatient, heard_at[patient, key])
            )
            links += [
                (patient, admission.id, key, None),
                *((patient, admission.id, p.key, p.id) for p in admission.parts),
            ]
    frames = [pl.DataFrame(found, schema, orient="row") for found, schema in ((spans, _SPANS), (links, _LINKS))]
    return [pl.DataFrame(stays, STAYS), *frames]


def _stays(patient: str, admission: Encounter, opens: datetime) -> Iterator[dict[str, Any]]:
    for stay_id, start, end, place in admission.stays(opens):
        yield {
            "stay_id": stay_id,
            "admission_id": admission.id,
            "patient_id": patient,
            "time_zero": start,
            "ended_at": end,
            "setting": None if place.setting == "outpatient" else place.setting,
            "unit": place.unit,
            "site": admission.site,
            "admitted_at": admission.start,
            "discharged_at": admission.end,
            "disposition": admission.end and (admission.disposition or "discharged"),
        }


def _by_name_or_time(rows: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """A row from after the end of the encounter that it names goes to the admission under way, if there is one."""
    rows = rows.join(spans.select("admission_id", "closes"), on="admission_id", how="left")
    is_late = pl.col("closes") < _TIME
    rows = rows.with_columns(named=_ADMISSION, admission_id=pl.when(~is_late.fill_null(False)).then(_ADMISSION))
    rows = _by_time(rows.drop("closes"), spans)
    # A stay goes on after a visit to theatre that had a number of its own.
    rows = admission_by_time(rows, spans.filter(pl.col("closes").is_null(), ~pl.col("is_outpatient")))
    is_as_named = _ADMISSION.fill_null(pl.col("named")) == pl.col("named")
    return rows.with_columns(
        _ADMISSION.fill_null(pl.col("named")),
        pl.when(is_as_named).then("charted_in"),
        pl.col("placed_by_time") & ~is_as_named.fill_null(False),
    ).drop("named")


def _by_time(rows: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    opens, is_outpatient = pl.col("opens"), pl.col("is_outpatient")
    next_opens = pl.when(~is_outpatient).then(opens).shift(-1).backward_fill().over("patient_id")
    at_latest = pl.when(is_outpatient).then(opens + _OUTPATIENT_VISIT).otherwise(next_opens - timedelta(microseconds=1))
    spans = spans.sort("opens", "admission_id").with_columns(pl.col("closes").fill_null(at_latest))
    for lead in (timedelta(), BEFORE_ADMISSION):
        rows = admission_by_time(rows, spans.with_columns(opens - lead))
    return rows


def _without_strays(rows: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """An admission that was never closed loses the rows that come after a long silence."""
    rows = rows.join(spans.drop("patient_id"), on="admission_id", how="left").sort("time", nulls_last=True)
    # A feed may begin weeks into a stay. A row that names the encounter, or comes near word of it, is believed.
    is_vouched = ~pl.col("placed_by_time") | ((_TIME - pl.col("heard_at")).abs() <= SILENCE).fill_null(False)
    is_gap = (_TIME - pl.max_horizontal(_TIME.shift().over("admission_id"), "opens") > SILENCE).fill_null(False)
    rows = rows.with_columns(run=is_vouched.cum_sum().over("admission_id"), is_gap=is_gap & ~is_vouched)
    is_over = pl.col("is_gap").cum_max().over("admission_id", "run") & pl.col("closes").is_null()
    is_stray = (_TIME.is_not_null() & is_over) | (_TIME - pl.col("opens") > _LONGEST).fill_null(False)
    kept = [pl.when(~is_stray | _ADMISSION.is_null()).then(name).alias(name) for name in _NAMED]
    return rows.with_columns(kept).drop("opens", "closes", "is_outpatient", "heard_at", "run", "is_gap")


def _episodes(rows: pl.DataFrame, name: str, taken: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Runs of rows that have no admission become admissions, if they hold a measurement. Also returns their spans."""
    is_free = _ADMISSION.is_null() & pl.col(name).is_not_null() & _TIME.is_not_null()
    run = (_TIME.diff() > SILENCE).fill_null(False).cum_sum()
    free = rows.filter(is_free).sort("time").with_columns(run=run.over(name))
    free = free.with_columns(
        part=((_TIME - _TIME.min()).dt.total_seconds() // _LONGEST.total_seconds()).over(name, "run")
    )
    found = (
        free.filter("is_reading").group_by("patient_id", name, "run", "part").agg(opens=_TIME.min(), closes=_TIME.max())
    )
    # Numbers go on from those that the patient's encounters have used.
    used = (
        taken.to_frame()
        .group_by(_ADMISSION.str.replace(_NUMBER, "").alias(name))
        .agg(used=_ADMISSION.str.extract(_NUMBER).cast(pl.Int64).fill_null(1).max())
    )
    number = pl.col("opens").rank("ordinal").over(name) + pl.col("used").fill_null(0)
    found = found.join(used, on=name, how="left").with_columns(
        admission_id=_nth(pl.col(name), number), is_outpatient=False, heard_at=pl.lit(None, TIME)
    )
    free = free.drop("admission_id").join(
        found.select(name, "run", "part", "admission_id"), on=[name, "run", "part"], how="left"
    )
    free = free.with_columns(placed_by_time=name != "encounter").drop("run", "part")
    rows = pl.concat([rows.filter(~is_free), free], how="diagonal")
    # A row with no time, such as a diagnosis, goes to the first stay of its name.
    is_timeless = _TIME.is_null() & pl.col(name).is_in(found["admission_id"].implode())
    return rows.with_columns(_ADMISSION.fill_null(pl.when(is_timeless).then(name))), found.select(*_SPANS)
