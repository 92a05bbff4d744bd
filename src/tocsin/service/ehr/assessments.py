"""Scored hours as FHIR RiskAssessments."""

import re
from datetime import timedelta
from hashlib import sha256
from typing import Any

import polars as pl
import sqlalchemy as sa

from tocsin.clinical.bedside import BEDSIDE_SCORES
from tocsin.service.census import STALE_AFTER, are_too_old
from tocsin.service.clock import iso
from tocsin.service.core import Service
from tocsin.service.ehr.references import References
from tocsin.service.live.chart import HAS_VERSIONS, packed
from tocsin.service.live.vitals import last_vitals
from tocsin.service.lookup import Selection, chart_of, patient_id_of, score_rows
from tocsin.store.tables import records

Resource = dict[str, Any]

_SEPSIS = {"coding": [{"system": "http://snomed.info/sct", "code": "91302008", "display": "Sepsis"}], "text": "Sepsis"}
_LIKELIHOOD = "http://terminology.hl7.org/CodeSystem/risk-probability"

# One of the patient's records, a digest of the stay's id, and the hour. It stays the same when the hour closes.
_ID = re.compile(r"([0-9]{1,18})-([0-9a-f]{12}-[0-9]{1,6})")


def assessments(service: Service, selection: Selection) -> list[Resource]:
    """Newest first."""
    stays = selection.stays
    patient_id, admissions = stays["patient_id"][0], dict(stays.select("stay_id", "admission_id").rows())
    references = References(service, patient_id)
    rows = [row for row in score_rows(service, selection) if row["hour"] is not None]
    rows.sort(key=lambda row: (row["time"], row["stay_id"]), reverse=True)
    _mark_stale(service, rows, stays)
    return [_assessment(service, row, references, admissions[row["stay_id"]]) for row in rows]


def patient_behind(service: Service, resource_id: str) -> str | None:
    if not (parts := _ID.fullmatch(resource_id)):
        return None
    with service.database.reading() as connection:
        key = connection.scalar(sa.select(records.c.subject).where(records.c.id == int(parts[1])))
    return None if key is None else patient_id_of(service, key)


def place_of(resource_id: str, resources: list[Resource]) -> int | None:
    """A merge can change the first part of an id, and the old id still leads to the same hour."""
    hour = resource_id.partition("-")[2]
    return next((place for place, one in enumerate(resources) if one["id"].partition("-")[2] == hour), None)


def _mark_stale(service: Service, rows: list[dict[str, Any]], stays: pl.DataFrame) -> None:
    """The census's rule for vital signs, applied to closed hours: an EHR may show the last of them as the risk now."""
    if not rows:
        return
    events = chart_of(service, rows[0]["patient_id"], rows[-1]["time"] - max(STALE_AFTER.values())).events
    for stay_id, admission_id, setting in stays.select("stay_id", "admission_id", "setting").rows():
        own = packed(events.filter(admission_id=admission_id).with_columns(admission=0, has_versions=HAS_VERSIONS))
        for row in (row for row in rows if row["stay_id"] == stay_id and not row["provisional"]):
            row["stale"] = are_too_old(last_vitals(own, 0, row["time"]), row["time"], setting)
            if row["stale"] and row["status"] == "low":
                row |= {"status": "indeterminate", "reason": "the vital signs were too old"}


def _assessment(service: Service, row: dict[str, Any], references: References, admission_id: str) -> Resource:
    notes = {
        f"Risk not known: {row['reason']}": row["status"] == "indeterminate",
        "The data is out of date.": row["stale"],
        "This hour met the rule for an alert.": row["alert"],
        f"Alerts were paused: {row['suppressed']}": row["suppressed"],
    }
    resource = {
        "resourceType": "RiskAssessment",
        "id": f"{references.first_record}-{sha256(row['stay_id'].encode()).hexdigest()[:12]}-{row['hour']}",
        "status": "preliminary" if row["provisional"] else "final",
        "method": {"coding": [{"system": "urn:tocsin:model", "code": row["model_id"]}]},
        "code": {"text": "Sepsis early warning"},
        "subject": references.subject,
        "encounter": references.encounter(row["stay_id"], admission_id),
        "occurrenceDateTime": iso(min(row["time"], service.clock.now()) if row["provisional"] else row["time"]),
        "prediction": None if row["status"] == "indeterminate" else [_prediction(service, row)],
        "note": [{"text": text} for text, applies in notes.items() if applies],
    }
    return _filled(resource)


def _prediction(service: Service, row: dict[str, Any]) -> Resource:
    # An hour may have been scored by a model that ran here earlier, whose horizon is not known.
    is_points, is_current = row["model_id"] in BEDSIDE_SCORES, row["model_id"] == service.model.model_id
    horizon = {"end": iso(row["time"] + timedelta(hours=service.model.horizon_hours))}
    return _filled(
        {
            "outcome": _SEPSIS,
            "probabilityDecimal": None if is_points or row["stale"] else row["risk"],
            "qualitativeRisk": {"coding": [{"system": _LIKELIHOOD, "code": row["status"]}]},
            "whenPeriod": horizon if is_current and not is_points else None,
            "rationale": row["reason"] or (f"{row['risk']:g} points" if is_points else None),
        }
    )


def _filled(element: Resource) -> Resource:
    """FHIR allows no null and no empty list."""
    return {name: value for name, value in element.items() if value not in (None, [])}
