"""Every parser is fed small valid samples with damage done to them. It answers with a result or a clear refusal.

TOCSIN_DAMAGE=20 tries twenty times as many.
"""

import gzip
import io
import json
import os
import re
import tarfile
import zipfile
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import polars as pl
import pytest
import yaml
from audits import TODAY, audit_rows, reference_rows, terms
from charts import EXPORT, at
from conftest import open_data
from hypothesis import Phase, given, note, settings
from hypothesis import strategies as st
from joserfc.jwk import ECKey
from mutations import damaged, in_text, in_tree
from test_export_folder import TABLES, write_workbook
from test_fhir import ADMISSION as RESOURCES
from test_fhir import bundle, ndjson
from test_hl7v2 import ADMISSION as MESSAGES

from tocsin import api
from tocsin.audit.card import load_card
from tocsin.audit.specification import read_specification
from tocsin.clinical.sepsis.definition import DEFINITIONS, load_definition
from tocsin.clinical.sepsis.label_file import read_labels
from tocsin.errors import InputError
from tocsin.models.folder import load_model
from tocsin.service.options import read_config
from tocsin.sources import ReadSettings, read_source
from tocsin.sources.export.user_map import read_map
from tocsin.wire.fhir import fhir_records
from tocsin.wire.hl7v2 import hl7_records
from tocsin.wire.hl7v2.acknowledgements import Header, Verdict, acknowledgements
from tocsin.wire.hl7v2.framing import Unframer, batch_in, framed
from tocsin.wire.readings import Site
from tocsin.wire.records import NotUnderstood

TIMES = int(os.environ.get("TOCSIN_DAMAGE", "1"))
CHANCE = st.randoms(use_true_random=True)
FIXTURES = Path(__file__).with_name("fixtures")

LONG = f"""csn,mrn,date,time,result_time,variable,value,unit,status,result_id,specimen,label
e,p,14/03/2026,08:00,{at(1)},Lactate,2.5,mmol/L,final,r1,blood,0
e,p,14/03/2026,08:00,{at(2)},Lactate,3.5,mmol/L,corrected,r1,blood,0
e,p,14/03/2026,09:00,,BP,120/80,,cancelled,,,1
e,p,15/03/2026,10:00,,Levophed,8,mcg/min,,,,1
"""
PSV = "HR|Temp|Lactate|Age|Gender|Unit1|Unit2|HospAdmTime|ICULOS|SepsisLabel\n" + "".join(
    f"{80 + hour}|37.5|NaN|60|1|1|0|-2.5|{hour}|{int(hour > 2)}\n" for hour in range(1, 5)
)
SCORES = "stay_id,patient_id,hour,time,risk,status,alert,label,onset_hour,age,sex\n" + "".join(
    f"s{n},p{n},{h},{at(h)},0.{n}{h},{'high,true' if n > 2 else 'low,false'},{n % 2},{7 if n % 2 else ''},6{n},F\n"
    for n in range(4)
    for h in (1, 2, 3)
)
MAP = "names:\n  Puls: heart_rate\n  Krea: {variable: creatinine, unit: umol/L}\n  Fall: date\ndrugs:\n  Tazo: ignore\n"
CONFIG = """\
feed_silent_minutes: 30
webhook: {url: "https://pager.example.org/tocsin", secret_env: SECRET}
oidc: {issuer: "https://login.example.org", client_id: a, client_secret_env: SECRET, role_claim: b, admins: [c]}
poll:
  url: https://fhir.example.org/r4
  smart: {client_id: tocsin, key_id: key, private_key_env: KEY}
  parameters: {Observation: {category: laboratory}}
"""


def made_by(make, name):
    """The files that a function writes, by name."""
    with TemporaryDirectory() as folder:
        make(Path(folder, name))
        return {str(file.relative_to(folder)): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def zipped(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("training_setA/p1.psv", PSV)


def export_frame():
    return pl.read_csv(io.StringIO(EXPORT), try_parse_dates=True)


def stored(archive, folder):
    with tarfile.open(next(FIXTURES.glob(archive))) as tar:
        files = [file for file in tar if file.isfile() and file.name.startswith(f"{folder}/")]
        return {file.name: tar.extractfile(file).read() for file in files}


def one_patient(demos, key, tables):
    """The first rows of a demo's tables, all given to the first stay of the first."""
    files = {file.name.lower().partition(".")[0]: file for demo in demos for file in open_data(demo).rglob("*.csv*")}
    sample = {}
    for table in tables.split():
        with (gzip.open if files[table].suffix == ".gz" else open)(files[table], "rb") as file:
            count = 1 if re.search("stays|patient|admissions", table) else 6
            sample[table] = pl.read_csv(b"".join(islice(file, count + 1)), infer_schema=False)
    first = next(iter(sample.values()))
    return {
        f"data/{table}.csv": rows.with_columns(
            pl.lit(first[0, id]).alias(id) for id in (key, "hadm_id") if id in rows
        ).write_csv()
        for table, rows in sample.items()
    }


def scores(path):
    assert api.score(path)["risk"].is_finite().all()


def reads(path):
    assert api.inspect(path).stays > 0


@cache
def export_cohort():
    return read_source(export_frame(), ReadSettings())


def definitions():
    return {f"{name}.yaml": yaml.safe_dump(settings_of(name)) for name in DEFINITIONS}


def settings_of(name):
    return load_definition(name).model_dump(mode="json", exclude={"name", "family"}) | {"based_on": name}


@cache
def secrets():
    return {"SECRET": "s" * 32, "KEY": ECKey.generate_key("P-384").as_pem(private=True).decode()}


def configures(path):
    with patch.dict(os.environ, secrets()):
        read_config(path)


def labels_by(path):
    load_definition(path).label(export_cohort().loaders[0]())


SHARED = "patients admissions chartevents labevents outputevents prescriptions microbiologyevents diagnoses_icd"
EICU = "patient vitalperiodic nursecharting lab intakeoutput medication infusiondrug microlab diagnosis"

# Each with what makes its files, what reads them, and how many examples its speed allows.
FORMATS = {
    "wide export": (lambda: {"export.csv": EXPORT}, scores, 8),
    "long export": (lambda: {"export.csv": LONG}, reads, 8),
    "gzipped export": (lambda: {"export.csv.gz": gzip.compress(EXPORT.encode(), mtime=0)}, reads, 5),
    "parquet export": (lambda: made_by(export_frame().write_parquet, "export.parquet"), reads, 8),
    "folder export": (lambda: {f"export/{name}.csv": rows for name, rows in TABLES.items()}, reads, 4),
    "workbook": (lambda: made_by(lambda path: write_workbook(path, One=EXPORT), "export.xlsx"), reads, 8),
    "map": (lambda: {"map.yaml": MAP}, read_map, 40),
    "psv": (lambda: {"p1.psv": PSV}, reads, 15),
    "psv archive": (lambda: made_by(zipped, "stays.zip"), reads, 10),
    "mimic-iv": (
        lambda: one_patient(
            ["mimic-iv-demo", "mimic-iv-ed-demo"], "subject_id", f"icustays {SHARED} inputevents edstays triage"
        ),
        reads,
        3,
    ),
    "mimic-iii": (
        lambda: one_patient(["mimic-iii-demo"], "subject_id", f"icustays {SHARED} inputevents_cv inputevents_mv"),
        reads,
        3,
    ),
    "eicu": (lambda: one_patient(["eicu-demo"], "patientunitstayid", EICU), reads, 3),
    "meds": (lambda: made_by(lambda path: api.export(export_frame(), "meds", path), "meds"), reads, 8),
    "fhir bundle": (lambda: {"bundle.json": json.dumps(bundle(RESOURCES))}, reads, 4),
    "fhir bulk": (lambda: {"all.ndjson": ndjson(RESOURCES)}, reads, 3),
    "hl7 v2": (lambda: {"feed.hl7": "".join(MESSAGES)}, reads, 5),
    "labels": (
        lambda: {"labels.csv": f"stay_id,septic,onset,suspicion_time\n7,1,{at(3)},{at(3)}\n8,0,,\n"},
        lambda path: read_labels(path, export_cohort(), ReadSettings()),
        15,
    ),
    "scores": (lambda: {"scores.csv": SCORES}, api.evaluate, 8),
    "definition": (definitions, labels_by, 25),
    "specification": (lambda: {"spec.yaml": yaml.safe_dump(terms())}, lambda path: read_specification(path, TODAY), 40),
    "card": (lambda: {"card.json": audit_rows(reference_rows()).model_dump_json()}, load_card, 40),
    "cohort": (lambda: stored("cohort-*", "cohort"), reads, 10),
    "model": (lambda: stored("models-*", "boosted"), load_model, 15),
    "configuration": (lambda: {"config.yaml": CONFIG}, configures, 40),
}


@cache
def sample_of(form):
    return {name: c if isinstance(c, bytes) else c.encode() for name, c in sorted(FORMATS[form][0]().items())}


def read_with(form, name, content):
    """Reads the sample with one of its files changed."""
    with TemporaryDirectory() as folder:
        for file, written in (sample_of(form) | {name: content}).items():
            Path(folder, file).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, file).write_bytes(written)
        FORMATS[form][1](Path(folder, Path(name).parts[0]))


def damage_to(form, random):
    names = list(sample_of(form))
    # Checksums guard a folder's other files, so its manifest needs the most tries.
    name = random.choices(names, [len(names) if name.endswith(("cohort.json", "model.json")) else 1 for name in names])[
        0
    ]
    return name, damaged(name, sample_of(form)[name], random)


@pytest.mark.parametrize("form", FORMATS)
def test_a_damaged_file_is_read_or_refused(form):
    read_with(form, *next(iter(sample_of(form).items())))

    @settings(max_examples=FORMATS[form][2] * TIMES, phases=[Phase.generate])
    @given(CHANCE)
    def check(random):
        name, content = damage_to(form, random)
        note(f"{name}: {content[:3000]}")
        with suppress(InputError):
            read_with(form, name, content)

    check()


@settings(max_examples=300 * TIMES)
@given(CHANCE)
def test_a_damaged_bundle_gives_records_or_reasons(random):
    whole = json.loads(json.dumps(bundle(RESOURCES)))
    for _ in range(random.randint(1, 8)):
        in_tree(whole["entry"], random)
    assert fhir_records(whole, Site())


@settings(max_examples=400 * TIMES)
@given(st.sampled_from(MESSAGES), CHANCE)
def test_a_damaged_message_gives_records_or_a_reason_that_names_nobody(original, random):
    records = hl7_records(in_text(original.encode(), random).decode(errors="replace"), Site())
    assert records
    assert not any("Secret" in record.reason for record in records if isinstance(record, NotUnderstood))


@settings(max_examples=100 * TIMES)
@given(CHANCE)
def test_each_frame_of_a_damaged_stream_gets_answers_that_can_be_read(random):
    batch = "FHS|^~\\&\rBHS|^~\\&\r" + "".join(MESSAGES[:2]) + "BTS|2\rFTS|1\r"
    stream = in_text(b"".join(framed(text.encode()) for text in [MESSAGES[0], batch]), random)
    for body, _ in Unframer().feed(stream):
        batch_in(body, 10)
        for answer in acknowledgements(Header.of(body), Verdict.MALFORMED, "Damaged", at(0)):
            assert [segment[:3] for segment in answer.split(b"\r")] == [b"MSH", b"MSA", b"ERR", b""]
            assert not re.search(rb"[\x0b\x1c\n]", answer)
