"""Referring to a patient and an encounter as their sender does."""

import re
from typing import Any

import polars as pl
import sqlalchemy as sa

from tocsin.service.core import Service
from tocsin.service.live.aliases import related
from tocsin.service.live.history import load_history
from tocsin.service.lookup import keys_of
from tocsin.store.records import END_OF_TIME
from tocsin.store.tables import aliases, records
from tocsin.wire.records import Person, SameAs, StayChange

_FHIR_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")


class References:
    def __init__(self, service: Service, patient_id: str) -> None:
        with service.database.reading() as connection:
            own = keys_of(connection, patient_id)
            tables = load_history(connection, related(connection, own), service.names, END_OF_TIME).tables
            is_theirs = aliases.c.key.in_(own) & (aliases.c.kind == "encounter")
            encounters = list(connection.scalars(sa.select(aliases.c.alias).where(is_theirs)))
            # It stands for the patient in a resource's id, which is too short for many senders' own.
            self.first_record = connection.scalar(
                sa.select(sa.func.min(records.c.id)).where(records.c.subject.in_(own))
            )
        links = tables[SameAs].filter(pl.col("encounter").is_null())
        merged = set(links.filter("merged")["alias"])
        key = min(own, key=lambda key: (key != patient_id, key in merged, key))
        # HL7 v2 knows a patient by record number, which as Patient/number could be somebody else on a FHIR server.
        is_record_number = (key, key) in tables[Person].select("patient", "record_number").rows()
        self._has_ids = not is_record_number or not links.filter(patient=key, merged=False).is_empty()
        self._encounters = {name: name for name in encounters}
        self._encounters |= dict(tables[StayChange].select("shown_id", "encounter").drop_nulls().rows())
        self.subject = self._reference("Patient", key)

    def encounter(self, stay_id: str, admission_id: str) -> dict[str, Any] | None:
        """None where the sender named none."""
        key = self._encounters.get(stay_id) or self._encounters.get(admission_id)
        return self._reference("Encounter", key) if key else None

    def _reference(self, kind: str, key: str) -> dict[str, Any]:
        if self._has_ids and _FHIR_ID.fullmatch(key):
            return {"reference": f"{kind}/{key}"}
        system, _, value = key.rpartition("|")
        is_uri = re.fullmatch(r"\S+", system) and value
        return {"type": kind, "identifier": {"system": system, "value": value} if is_uri else {"value": value or key}}
