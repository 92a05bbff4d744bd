"""Reading one patient back: stays, score rows and chart, whether or not the patient is still in hospital."""

from datetime import datetime
from typing import Any, NamedTuple

import polars as pl
import sqlalchemy as sa

from tocsin.cohort import Shard
from tocsin.cohort.tables import STAYS
from tocsin.service.core import Service
from tocsin.service.live.aliases import keys_for, related
from tocsin.service.live.history import load_history
from tocsin.store.records import END_OF_TIME
from tocsin.store.scores import on_stays, recorded_scores
from tocsin.store.tables import patients
from tocsin.wire.records import StayChange

# How long a reader waits for the scores to reflect what has been acknowledged.
PATIENCE_SECONDS = 10


class Selection(NamedTuple):
    """Some of one patient's stays. A late transfer or merge can move a recorded hour among all of them."""

    stays: pl.DataFrame
    among: pl.DataFrame

    @classmethod
    def whole(cls, stays: pl.DataFrame) -> Selection:
        return cls(stays, stays)


def patient_id_of(service: Service, name: str) -> str | None:
    """The patient whom a sender's key, or a patient id, stands for after any merge."""
    with service.database.reading() as connection:
        query = sa.select(patients.c.patient_id).where((patients.c.key == name) | (patients.c.patient_id == name))
        patient_id: str | None = connection.scalar(query.order_by(patients.c.key != name).limit(1))
    return patient_id


def chart_of(service: Service, patient_id: str, since: datetime) -> Shard:
    """With every version of each result from `since` on, and a few from before it."""
    with service.database.reading() as connection:
        keys = related(connection, keys_of(connection, patient_id))
        return load_history(connection, keys, service.names, since).shard.only(pl.Series([patient_id]))


def stays_of(service: Service, patient_id: str) -> pl.DataFrame:
    with service.database.reading() as connection:
        chart = next(filter(None, map(service.scorer.charts.get, keys_of(connection, patient_id))), None)
    if chart is None:
        return chart_of(service, patient_id, END_OF_TIME).stays
    return pl.DataFrame([stay for admission in chart.admissions for stay in admission.stays], STAYS)


def stays_named(service: Service, name: str) -> Selection:
    """The stay with this id, or all the stays of the admission or encounter that has it."""
    with service.database.reading() as connection:
        keys = keys_for(connection, name, ["stay", "encounter"])
        ids = set(connection.scalars(sa.select(patients.c.patient_id).where(patients.c.key.in_(keys)).limit(2)))
    if len(ids) != 1:
        # A visit number that several patients share names none of them.
        return Selection.whole(STAYS.to_frame())
    (patient_id,) = ids
    stays = stays_of(service, patient_id)
    found = stays.filter((pl.col("stay_id") == name) | (pl.col("admission_id") == name))
    if found.is_empty():
        with service.database.reading() as connection:
            changes = load_history(connection, related(connection, keys), service.names, END_OF_TIME).tables[StayChange]
        shown = changes.filter(encounter=name)["shown_id"].implode()
        found = stays.filter(pl.col("stay_id").is_in(shown) | pl.col("admission_id").is_in(shown))
    return Selection(found, stays)


def score_rows(service: Service, selection: Selection) -> list[dict[str, Any]]:
    """The recorded hours of these stays, and then any that is running, marked `provisional`."""
    patient_id, stay_ids = selection.stays["patient_id"][0], selection.stays["stay_id"].to_list()
    running = [one for one in service.census.by_patient.get(patient_id, []) if one.stay_id in stay_ids]
    with service.database.reading() as connection:
        recorded = recorded_scores(connection, [patient_id])
    placed = on_stays(recorded, selection.among).filter(pl.col("stay_id").is_in(stay_ids))
    rows = [row | {"provisional": False, "stale": False} for row in placed.drop("seen_in_training").rows(named=True)]
    closed = {(row["stay_id"], row["hour"]) for row in rows}
    for occupant in running:
        status, reason, is_stale = service.census.standing(occupant)
        if (occupant.stay_id, occupant.hour) not in closed:
            rows.append(
                {
                    **{name: getattr(occupant, name) for name in ("stay_id", "patient_id", "hour", "risk")},
                    "status": "indeterminate" if status == "stale" else status,
                    "alert": False,
                    "reason": reason,
                    "suppressed": occupant.paused_for if status == "high" else None,
                    "model_id": service.model.model_id,
                    "time": occupant.closes_at,
                    "news2": occupant.news2,
                    "provisional": True,
                    "stale": is_stale,
                }
            )
    return rows


def keys_of(connection: sa.Connection, patient_id: str) -> list[str]:
    return list(connection.scalars(sa.select(patients.c.key).where(patients.c.patient_id == patient_id)))
