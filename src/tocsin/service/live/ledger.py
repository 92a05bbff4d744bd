"""What is stored of each patient between hours: how far scoring has come, and the snooze."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from tocsin.alerting.walk import Memory
from tocsin.service.live.aliases import alias_rows
from tocsin.service.live.chart import Chart
from tocsin.service.trail import SERVICE, note
from tocsin.store.tables import alerts, aliases, patients, scores
from tocsin.store.upserts import upsert


class Entry(NamedTuple):
    patient_id: str
    is_active: bool
    scored_until: datetime
    memories: dict[str, Memory]


def entries(connection: sa.Connection, keys: Collection[str]) -> dict[str, Entry]:
    return {
        row.key: Entry(
            row.patient_id, row.is_active, row.scored_until, {name: Memory(**own) for name, own in row.memories.items()}
        )
        for row in connection.execute(sa.select(patients).where(patients.c.key.in_(keys)))
    }


def activate(connection: sa.Connection, first_heard: Mapping[str, datetime]) -> None:
    """Scoring starts when word of a patient arrives. Earlier hours were never watched, and get no score."""
    known = entries(connection, first_heard.keys())
    rows = []
    for key, time in first_heard.items():
        entry = known.get(key, Entry(key, False, time, {}))
        if not entry.is_active:
            rows.append(_row(key, entry._replace(is_active=True, scored_until=max(time, entry.scored_until))))
    upsert(connection, patients, rows)


def charts_for(owners: Mapping[str, str], known: Mapping[str, Entry]) -> dict[str, Chart]:
    """An empty chart for each patient, taking over from each of the patient's keys."""
    keys: dict[str, list[str]] = defaultdict(list)
    for key, patient_id in owners.items():
        keys[patient_id].append(key)
    latest = max(entry.scored_until for entry in known.values())
    charts = {}
    for patient_id, own in keys.items():
        active = [known[key] for key in own if key in known and known[key].is_active]
        # A key that is new has no hours behind it, and must not make the patient skip any.
        scored = [entry.scored_until for entry in active if entry.memories]
        scored_until = max(scored) if scored else min((entry.scored_until for entry in active), default=latest)
        memories = {name: memory for key in own if key in known for name, memory in known[key].memories.items()}
        charts[patient_id] = Chart(patient_id, own, scored_until, memories)
    return charts


def register(connection: sa.Connection, charts: Collection[Chart], known: Mapping[str, Entry]) -> None:
    """Store charts that were read afresh. Scores, alerts and the snooze follow a merge or a renamed admission."""
    stays = set()
    for chart in charts:
        for former in {known[key].patient_id for key in chart.keys if key in known} - {chart.patient_id}:
            for table in (scores, alerts):
                connection.execute(table.update().where(table.c.patient_id == former), {"patient_id": chart.patient_id})
            note(connection, SERVICE, "merged records", chart.patient_id, former_id=former)
        _inherit(connection, chart)
        names = [name for one in chart.admissions for name in (one.id, *(stay["stay_id"] for stay in one.stays))]
        stays |= {(name, "stay", chart.keys[0]) for name in names}
    upsert(connection, aliases, alias_rows(stays))
    save(connection, ((chart, True) for chart in charts))


def save(connection: sa.Connection, charts: Iterable[tuple[Chart, bool]]) -> None:
    """Each chart, with whether any hour of it is still to close."""
    rows = [
        _row(key, Entry(chart.patient_id, is_active, chart.scored_until, chart.memories))
        for chart, is_active in charts
        for key in chart.keys
    ]
    upsert(connection, patients, rows)


def _inherit(connection: sa.Connection, chart: Chart) -> None:
    gone = chart.memories.keys() - {admission.id for admission in chart.admissions}
    if gone and chart.admissions:
        heir = chart.admissions[-1].id
        chart.memories[heir] = max([*map(chart.memories.pop, gone), chart.memories.get(heir, Memory())])
        theirs = alerts.update().where(alerts.c.patient_id == chart.patient_id, alerts.c.admission_id.in_(gone))
        connection.execute(theirs, {"admission_id": heir})


def _row(key: str, entry: Entry) -> dict[str, Any]:
    memories = {name: memory._asdict() for name, memory in entry.memories.items()}
    return {"key": key, **entry._asdict(), "memories": memories}
