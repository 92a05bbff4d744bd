"""A service on a clock that the test moves, and messages to feed it."""

import json
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count

import httpx
from audits import terms

from tocsin import api
from tocsin.models import load_model
from tocsin.service.access.tokens import create_token
from tocsin.service.clock import LiveClock, iso
from tocsin.service.core import Service
from tocsin.service.intake.parsing import Incoming
from tocsin.service.lookup import score_rows, stays_named
from tocsin.service.options import Options
from tocsin.service.serving import serving
from tocsin.simulation import simulate_export
from tocsin.sources.export.names import Names
from tocsin.store.database import Database

START = datetime(2026, 3, 1, 8)

CODES = {
    "heart_rate": ("8867-4", "/min"),
    "resp_rate": ("9279-1", "/min"),
    "temperature": ("8310-5", "Cel"),
    "sbp": ("8480-6", "mm[Hg]"),
    "dbp": ("8462-4", "mm[Hg]"),
    "spo2": ("59408-5", "%"),
    "lactate": ("2524-7", "mmol/L"),
    "wbc": ("6690-2", "10*3/uL"),
    "platelets": ("777-3", "10*3/uL"),
}
WELL = {"heart_rate": 72, "resp_rate": 14, "temperature": 36.8, "sbp": 124, "dbp": 74, "spo2": 98}
ILL = {"heart_rate": 116, "resp_rate": 23, "temperature": 38.6, "sbp": 104, "dbp": 60, "spo2": 96}
WORSE = {"heart_rate": 142, "resp_rate": 34, "temperature": 39.7, "sbp": 76, "dbp": 42, "spo2": 88}
_WAVER = {"heart_rate": 3, "resp_rate": 1, "temperature": 0.1, "sbp": 3, "dbp": 2, "spo2": 0.4}

_numbers = count(1)


def at(hours):
    return START + timedelta(hours=hours)


def patient(key="p1", family="Test", **more):
    number = {"type": {"coding": [{"code": "MR"}]}, "system": "urn:test:mrn", "value": f"MRN-{key}"}
    person = {"name": [{"family": family, "given": [key]}], "gender": "female", "birthDate": "1958-05-05"}
    return {"resourceType": "Patient", "id": key, "identifier": [number], **person, **more}


def encounter(key="p1", units=(("Ward 4", 0),), bed="12", end=None, id=None):
    """`units` has each one's name, and the hour at which the patient came to it."""
    places = [{"location": {"display": name}, "period": {"start": iso(at(hour))}} for name, hour in units]
    places.append({"location": {"display": bed}, "physicalType": {"coding": [{"code": "bd"}]}})
    return {
        "resourceType": "Encounter",
        "id": id or f"e-{key}",
        "status": "in-progress" if end is None else "finished",
        "class": {"code": "IMP"},
        "subject": {"reference": f"Patient/{key}"},
        "period": {"start": iso(at(units[0][1]))} | ({} if end is None else {"end": iso(at(end))}),
        "location": places,
    }


def observation(variable, value, time, key="p1", id=None, status="final", **more):
    code, unit = CODES[variable]
    return {
        "resourceType": "Observation",
        "id": id or f"o{next(_numbers)}",
        "status": status,
        "code": {"coding": [{"system": "http://loinc.org", "code": code}]},
        "subject": {"reference": f"Patient/{key}"},
        "encounter": {"reference": f"Encounter/e-{key}"},
        "effectiveDateTime": iso(time),
        "valueQuantity": {"value": value, "system": "http://unitsofmeasure.org", "code": unit},
        **more,
    }


def wavering(signs, hour):
    """As a living patient's do, since signs that never move are taken for a frozen feed."""
    turn = (0, 0, 1, -1, 0, 1, -1)[int(hour) % 7]
    return {name: round(value + turn * _WAVER.get(name, 0), 1) for name, value in signs.items()}


def vitals(signs, time, key="p1", **more):
    return [observation(variable, value, time, key, **more) for variable, value in signs.items()]


def treatment(time, key="p1"):
    about = {"subject": {"reference": f"Patient/{key}"}, "encounter": {"reference": f"Encounter/e-{key}"}}
    culture = {"coding": [{"system": "http://loinc.org", "code": "600-7", "display": "Blood culture"}]}
    order = {"status": "active", "intent": "order", "authoredOn": iso(time), **about}
    drug = {"medicationCodeableConcept": {"text": "Ceftriaxone"}, "dosageInstruction": [{"route": {"text": "IV"}}]}
    drug["dispenseRequest"] = {"validityPeriod": {"end": iso(time + timedelta(days=4))}}
    return [
        {"resourceType": "ServiceRequest", "id": f"c{next(_numbers)}", "code": culture, **order},
        {"resourceType": "MedicationRequest", "id": f"m{next(_numbers)}", **drug, **order},
    ]


def bundle(resources, kind="transaction", **more):
    return {"resourceType": "Bundle", "type": kind, "entry": [{"resource": one} for one in resources], **more}


@cache
def _scores(model):
    return api.score(simulate_export(stays=300), model=model)


@cache
def card_for(model="boosted", fnr=0.6, fpr=0.6):
    """From a real audit. With the default ceilings it passes."""
    return api.audit(_scores(model), spec=terms(acceptable_fnr=fnr, acceptable_fpr=fpr, threshold=None), model=model)


class Ward:
    def __init__(self, time):
        self.time, self.clock = time, LiveClock(lambda: self.time)
        self.service = self.url = self.mllp_port = None

    def client(self, role="admin"):
        """Of a ward that is served."""
        token = create_token(self.service.database, role, "test")
        return httpx.Client(
            base_url=self.url, headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60
        )

    def settle(self):
        assert self.service.scorer.wait_until_current(120)

    def submit(self, body, channel="fhir"):
        parsed = self.service.desk.submit(Incoming(channel, "test", body)).result()
        self.settle()
        return parsed

    def send(self, *resources, kind="transaction"):
        parsed = self.submit(json.dumps(bundle(resources, kind)).encode())
        assert not parsed.faults, parsed.faults

    def go_to(self, hours):
        self.time = at(hours)
        self.settle()

    def admit(self, key="p1", **more):
        self.send(patient(key), encounter(key, **more))

    def chart(self, signs, hours, key="p1"):
        """A set of vital signs half way through each of these hours, each of which then closes."""
        for hour in hours:
            self.go_to(hour - 0.5)
            self.send(*vitals(wavering(signs, hour), self.time, key))
            self.go_to(hour + 0.01)

    def go_live(self, unit="Ward 4"):
        self.service.actions.go_live(unit, card_for(), "admin-1")

    def occupant(self, key="p1"):
        (only,) = self.service.census.by_patient[key]
        return only

    def rows(self, name="e-p1"):
        """Of the closed hours."""
        rows = score_rows(self.service, stays_named(self.service, name))
        return [row for row in rows if not row["provisional"]]

    def table(self, table):
        with self.service.database.reading() as connection:
            return connection.execute(table.select().order_by(*table.primary_key)).all()


@contextmanager
def served_ward(database, model="boosted", time=START, **options):
    """On real ports. `options` are those of `Options`."""
    ward = Ward(time)
    with serving(Options(database, port=0, **options), load_model(model), ward.clock, UTC, Names()) as running:
        ward.service, ward.url, ward.mllp_port = running.service, running.url, running.mllp_port
        yield ward


@contextmanager
def running_ward(database, model="boosted", time=START, **options):
    """With no ports."""
    ward = Ward(time)
    ward.service = Service(Database(database), load_model(model), ward.clock, UTC, Names(), **options)
    try:
        with ward.service.running():
            yield ward
    finally:
        ward.service.database.close()
