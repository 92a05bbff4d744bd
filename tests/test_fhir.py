import gzip
import json
import random
from collections import Counter
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from messages import at, losses, seen, shard, shards, tables, values

from tocsin import api
from tocsin.cohort.versions import final
from tocsin.errors import InputError
from tocsin.sources.messages import spool


def iso(time):
    return time if isinstance(time, str) else f"{time.isoformat()}Z"


def coded(code, display=None, system="http://loinc.org"):
    return {"coding": [{"system": system, "code": code, "display": display}]}


def amount(value, unit):
    return {"value": value, "system": "http://unitsofmeasure.org", "code": unit}


def to(address):
    return {"reference": address}


def resource(kind, key, patient="p", **fields):
    return {"resourceType": kind, "id": key, "subject": to(f"Patient/{patient}"), **fields}


def encounter(key, start, end=None, kind="IMP", **fields):
    period = {"start": iso(start), "end": end and iso(end)}
    return resource("Encounter", key, period=period, **{"class": {"code": kind}}, **fields)


def observation(key, value, code="2524-7", unit="mmol/L", time="2026-03-01T10:00:00Z", **fields):
    given = {
        "status": "final",
        "code": coded(code),
        "effectiveDateTime": iso(time),
        "valueQuantity": amount(value, unit),
    }
    return resource("Observation", key, **given | fields)


def bundle(resources):
    return {"resourceType": "Bundle", "type": "collection", "entry": [{"resource": one} for one in resources]}


def ndjson(resources):
    return "".join(json.dumps(one) + "\n" for one in resources)


def moved(name, time):
    return {"location": {"display": name}, "period": {"start": iso(time)}}


HERE = {"encounter": to("Encounter/e")}
ADMISSION = [
    {"resourceType": "Patient", "id": "p", "gender": "male", "birthDate": "1950-03-01"},
    encounter(
        "e",
        at(12),
        at(22),
        location=[moved("4 West", at(12)), moved("Medical ICU", at(15))],
        hospitalization={"dischargeDisposition": coded("exp")},
    ),
    encounter("ed", at(8), at(12), "EMER", partOf=to("Encounter/e")),
    observation("o", 4, issued=iso(at(11, 30)), encounter=to("Encounter/ed")),
    observation("t", 100.4, "8310-5", "[degF]", "2026-03-01T11:00:00-05:00"),
    {"resourceType": "Medication", "id": "m", "code": {"text": "Ceftriaxone 2 g"}},
    resource(
        "MedicationRequest",
        "r",
        medicationReference=to("Medication/m"),
        authoredOn=iso(at(13)),
        dosageInstruction=[{"route": coded("47625008", system="http://snomed.info/sct")}],
        **HERE,
    ),
    resource(
        "MedicationAdministration",
        "a",
        contained=[{"resourceType": "Medication", "id": "n", "code": {"text": "Noradrenaline"}}],
        medicationReference=to("#n"),
        effectivePeriod={"start": iso(at(16)), "end": iso(at(18))},
        dosage={"rateQuantity": amount(0.1, "ug/kg/min")},
    ),
    resource("ServiceRequest", "s", code=coded("600-7"), authoredOn=iso(at(12)), **HERE),
    resource(
        "Observation",
        "c",
        code=coded("600-7"),
        basedOn=[to("ServiceRequest/s")],
        effectiveDateTime=iso(at(12, 20)),
        valueString="Staphylococcus aureus",
    ),
    resource("Condition", "d", code=coded("R65.21", system="http://hl7.org/fhir/sid/icd-10-cm"), **HERE),
]


@pytest.fixture
def read(write):
    return lambda *resources, **options: shard(write(ndjson(resources), "export"), **options)


def test_an_admission(read):
    found = read(*ADMISSION)
    assert found.stays.select("stay_id", "setting", "time_zero", "ended_at").rows() == [
        ("ed", "ed", at(8), at(12)),
        ("e", "ward", at(12), at(15)),
        ("e_2", "icu", at(15), at(22)),
    ]
    assert found.stays.select("admission_id", "age", "sex", "disposition").unique().rows() == [
        ("e", 76, "male", "died")
    ]
    assert found.events.sort("time").select("time", "known_at", "value").rows() == [
        (at(10), at(11, 30), 4),
        (at(16), at(16), 38),
    ]
    assert found.drugs.select("ingredient", "start", "stop", "route", "dose", "is_order").rows() == [
        ("ceftriaxone", at(13), None, "intravenous", None, True),
        ("norepinephrine", at(16), at(18), None, 0.1, False),
    ]
    assert found.cultures.select("time", "specimen", "positive").rows() == [(at(12, 20), "blood", True)]
    assert found.diagnoses.rows() == [("e", "icd10", "R6521")]


def test_every_way_of_saving_gives_the_same_cohort(write):
    forms = {
        "bundle": json.dumps(bundle(ADMISSION), indent=2, sort_keys=True),
        "pages": ndjson([bundle(ADMISSION[:4]), bundle([bundle(ADMISSION[4:])])]),
        "array": json.dumps(ADMISSION, indent=1).encode("utf-16"),
        "windows": "\ufeff" + ndjson(ADMISSION).replace("\n", "\r\n\r\n"),
        "gzip": gzip.compress(ndjson(ADMISSION).encode()),
        "shuffled and repeated": ndjson(random.Random(1).sample(ADMISSION * 2, 22)),
        "absolute": ndjson(ADMISSION).replace('"Patient/p"', '"https://h.example/fhir/Patient/p/_history/2"'),
    }
    expected = tables(shards(write(ndjson(ADMISSION), "plain")))
    for name, content in forms.items():
        assert tables(shards(write(content, name))) == expected, name
    *_, last = [write(json.dumps(one), f"folder/{n}.json") for n, one in enumerate(ADMISSION)]
    assert tables(shards(last.parent)) == expected


def test_small_batches_and_shards_change_nothing(write, monkeypatch):
    def of(patient):
        return ndjson(ADMISSION).replace('"p"', f'"{patient}"').replace("Patient/p", f"Patient/{patient}")

    path = write(of("a") + of("b") + of("c"), "export")
    whole = shards(path)
    monkeypatch.setattr(spool, "BATCH_ROWS", 2)
    monkeypatch.setattr(spool, "RECORDS_PER_SHARD", 5)
    parts = shards(path)
    assert [set(part.stays["patient_id"]) for part in parts] == [{"a"}, {"b"}, {"c"}]
    assert tables(parts) == tables(whole)


def test_references_by_place_in_a_bundle_by_identifier_and_to_a_merged_patient(read):
    patient = {"resourceType": "Patient", "identifier": [{"system": "mrn", "value": "7"}]}
    subjects = [
        to("urn:uuid:1"),
        to("Patient?identifier=mrn|7"),
        {"identifier": patient["identifier"][0]},
        to("Patient/q"),
    ]
    transaction = bundle([patient, *(observation(f"o{n}", n + 1, subject=s) for n, s in enumerate(subjects))])
    transaction["entry"][0]["fullUrl"] = "urn:uuid:1"
    merged = {"resourceType": "Patient", "id": "q", "link": [{"type": "replaced-by", "other": to("Patient/1")}]}
    found = read(transaction, merged)
    assert found.stays["stay_id"].to_list() == ["1"]
    assert values(found, "lactate") == [1, 2, 3, 4]


@pytest.mark.parametrize("repeats_code", [True, False])
def test_a_result_entered_in_error_is_gone_from_then_on(read, repeats_code):
    first = observation("o", 9, issued=iso(at(10, 30)))
    kept = first if repeats_code else resource("Observation", "o")
    found = read(kept | {"status": "entered-in-error", "meta": {"lastUpdated": iso(at(12, 30))}}, first)
    assert [seen(found, at(hour)) for hour in (10, 11, 12, 13)] == [[], [9], [9], []]
    assert found.events.sort("known_at").select("source_id", "value", "rejected").rows() == [
        ("Observation/o", 9, None),
        ("Observation/o", None, "retracted"),
    ]


def test_scores_already_given_stand_after_a_retraction(write):
    stay = [encounter("e", at(8), at(16)), observation("o", 9), observation("h", 130, "8867-4", "/min")]
    retraction = stay[1] | {"status": "entered-in-error", "meta": {"lastUpdated": iso(at(12, 30))}}
    before, after = (api.score(write(ndjson(stay + more), "export"))["risk"] for more in ([], [retraction]))
    assert before[:4].to_list() == after[:4].to_list()
    assert before[4] != after[4]


@pytest.mark.parametrize("status", ["corrected", "final"])
def test_a_changed_value_is_known_when_it_was_changed(read, status):
    first = observation("o", 4, issued=iso(at(11)))
    second = observation("o", 1.4, issued=iso(at(11)), status=status, meta={"lastUpdated": iso(at(13))})
    assert [seen(read(second, first), at(hour)) for hour in (12, 13)] == [[4], [1.4]]


def test_a_value_with_only_a_date_is_unseen_until_that_day_is_over(read):
    assert read(observation("o", 2, time="2026-03-01")).events["known_at"][0] == at(23, 59) + timedelta(seconds=59)


@pytest.mark.parametrize("panel", ["85354-9", "55284-4"])
def test_a_systolic_pressure_is_kept_without_its_diastolic(read, panel):
    parts = [
        {"code": coded("8480-6"), "valueQuantity": amount(90, "mm[Hg]")},
        {"code": coded("8462-4"), "dataAbsentReason": coded("not-performed")},
    ]
    found = read(observation("o", None, panel, valueQuantity=None, component=parts))
    assert values(found) == {"sbp": 90}
    assert losses(found) == {("measurements", "no value"): 1}


def test_units_are_never_misread(read):
    found = read(observation("t", 98.9, "8310-5", "Cel"), observation("l", 18, unit="mg/L"))
    assert values(found) == {}
    assert set(found.events["rejected"]) == {"impossible: outside 24 to 45 Cel", 'unknown unit "mg/L"'}


@pytest.mark.parametrize("first", [[], [encounter("p", "2001-01-01T09:00:00Z")]])
def test_years_of_results_make_short_stays_even_after_an_encounter_that_never_ended(read, first):
    results = [observation(f"o{year}", 2, time=f"{year}-01-01T10:00:00Z") for year in range(2001, 2011)]
    found = read(*first, *results)
    assert found.stays["last_hour"].to_list() == [1] * 10
    assert found.events["admission_id"].n_unique() == 10


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (ndjson(ADMISSION)[:-30], "line 11: not valid JSON"),
        (json.dumps(bundle(ADMISSION), indent=1)[:-30], "not valid JSON"),
        (gzip.compress(ndjson(ADMISSION * 50).encode())[:-20], "damaged or cut off"),
        ('{"resourceType": "Bundle", "entry": ' + "[" * 100_000, "nested too deeply"),
        (ndjson([observation("o", 1, "2093-3")]), r"no stay.*2093-3 \(variable not recognised\)"),
        (ndjson([observation("o", 1), observation("n", 1, time="2026-03-01T10:00:00")]), "--timezone"),
        ('<?xml version="1.0"?>\n<Bundle xmlns="http://hl7.org/fhir"/>', "FHIR in XML"),
    ],
    ids=range(7),
)
def test_refusals_name_the_file_and_the_cause(write, content, cause):
    with pytest.raises(InputError, match=f"export.*{cause}"):
        api.inspect(write(content, "export"))


def test_a_damaged_archive_in_a_folder_is_not_passed_over(write):
    write(gzip.compress(ndjson(ADMISSION).encode())[:40], "bulk/Observation.ndjson.gz")
    with pytest.raises(InputError, match=r"Observation\.ndjson\.gz: the file is damaged"):
        api.inspect(write(ndjson(ADMISSION), "bulk/Patient.ndjson").parent)


def test_a_birth_date_that_cannot_be_read_is_counted(read):
    found = read(ADMISSION[0] | {"birthDate": "01/03/1950"}, observation("o", 2))
    assert found.stays.select("sex", "age").rows() == [("male", None)]
    assert losses(found) == {("birthDate", "not a valid date"): 1}


def test_a_setting_that_would_do_nothing_is_refused(read):
    with pytest.raises(InputError, match="--lab-delay does not apply"):
        read(*ADMISSION, lab_delay=30)


def test_hl7_s_own_examples(data):
    def example(name):
        return values(shard(data("fhir-r4") / "hl7-examples" / f"Observation-{name}.json"))

    assert example("glasgow") == {"gcs": 13, "gcs_eye": 4, "gcs_verbal": 4, "gcs_motor": 5}
    assert example("satO2") == {"spo2": 95}
    assert example("f003") == {"paco2": pytest.approx(6.2 * 7.50062)}
    assert example("f202") == {}


def test_synthea_s_visits_are_stays_of_their_own(data):
    account = api.inspect(data("fhir-r4") / "synthea")
    assert (account.patients, account.stays, account.hours) == (3, 32, 57)
    assert account.coverage.filter(variable="sbp")["values"].item() == 28
    assert account.changes.filter(what="8302-2 Body Height")["count"].item() == 28


@pytest.fixture(scope="module")
def mimic(data, tmp_path_factory):
    """The same patients from FHIR, with its times put back on Boston's clocks, and from the tables."""
    folder = tmp_path_factory.mktemp("mimic")
    unneeded = ("Dispense", "Statement", "Datetime", "SpecimenLab", "Administration.", "Request", "Procedure", "Susc")
    for file in data("mimic-iv-fhir-demo").glob("fhir/*"):
        if not any(word in file.name for word in unneeded):
            (folder / file.name).symlink_to(file)
    return shard(folder), shard(data("mimic-iv-demo")), shard(data("mimic-iv-ed-demo"))


def as_written(rows, *times):
    """Not by Polars, which knows no summer time in the twenty-second century."""

    def local(time):
        return time.replace(tzinfo=UTC).astimezone(ZoneInfo("America/New_York")).replace(tzinfo=None)

    return rows.with_columns(pl.Series(name, [time and local(time) for time in rows[name]]) for name in times)


def test_mimic_s_stays_have_mimic_s_ids(mimic):
    fhir, icu, ed = mimic
    ours = set(fhir.stays.select("stay_id", "patient_id", "setting").rows())
    assert ours >= set(pl.concat([icu.stays, ed.stays]).select("stay_id", "patient_id", "setting").rows())


def test_mimic_s_values_are_the_same_as_from_its_tables(mimic):
    def counted(events, *variables):
        return Counter(events.filter(pl.col("variable").is_in(variables)).select("variable", "time", "value").rows())

    fhir, icu, ed = (final(found.events) for found in mimic)
    fhir = as_written(fhir, "time")
    outputs = ("urine_output", "irrigant_in", "irrigant_out")
    assert counted(fhir, *outputs) == counted(icu, *outputs)
    assert counted(fhir, *outputs).total() == 7349
    vital_signs = ("heart_rate", "spo2", "sbp", "dbp", "resp_rate", "temperature")
    assert counted(fhir, *vital_signs) <= counted(ed, *vital_signs)
    # The FHIR copy declares 37 temperatures in Celsius to be Fahrenheit, and so they are rejected.
    assert Counter(name for name, *_ in (counted(ed, *vital_signs) - counted(fhir, *vital_signs)).elements()) == {
        "temperature": 37
    }
    given, expected = (events.filter(variable="fluid_intake")["value"].sum() for events in (fhir, icu))
    assert given == pytest.approx(expected)


def test_mimic_s_vasopressors_and_cultures_are_the_same_as_from_its_tables(mimic):
    fhir, icu, _ = mimic
    columns = ["admission_id", "ingredient", "start", "stop", "dose_unit", pl.col("dose").round(4)]
    running = (pl.col("drug_class") == "vasopressor", ~pl.col("is_order"), pl.col("stop").is_not_null())
    assert set(as_written(fhir.drugs, "start", "stop").filter(running).select(columns).rows()) == set(
        icu.drugs.filter(running).select(columns).rows()
    )
    columns = ["admission_id", "time", "specimen", "positive", "cancelled"]
    shared = pl.col("admission_id").is_in(icu.stays["admission_id"].implode())
    ours, theirs = as_written(fhir.cultures, "time"), icu.cultures
    assert set(ours.filter(shared).select(columns).rows()) <= set(theirs.select(columns).rows())
    # Two were taken in an emergency visit, which MIMIC-IV lacks, and so are in that and not in the next admission.
    assert set(ours.select(columns[1:]).rows()) >= set(theirs.select(columns[1:]).rows())
