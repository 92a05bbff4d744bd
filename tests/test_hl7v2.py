import gzip
import random

import pytest
from messages import at, losses, seen, shard, shards, tables, values

from tocsin import api
from tocsin.errors import InputError
from tocsin.wire.hl7v2 import hl7_records
from tocsin.wire.hl7v2.segments import parse
from tocsin.wire.readings import Site

LACTATE = "2524-7^Lactate^LN"


def segment(name, **fields):
    filled = {int(key[1:]): str(value) for key, value in fields.items()}
    return "|".join([name, *(filled.get(n, "") for n in range(1, max(filled) + 1))])


def stamp(time):
    return time if isinstance(time, str) else time.strftime("%Y%m%d%H%M")


def message(kind, sent, *segments, patient="007", visit="V1", unit="4W^1^A", setting="I", **more):
    pid = segment("PID", f3=f"N9^^^NHS^NH~{patient}^^^H^MR", f5="Secret^Sam", f7="19600302", f8="F")
    pv1 = segment("PV1", f2=setting, f3=unit, f19=visit, **more)
    return "\r".join([rf"MSH|^~\&|LAB|H|||{stamp(sent)}||{kind}|1|P|2.5.1", pid, pv1, *segments]) + "\r"


def obx(value, code=LACTATE, unit="mmol/L", kind="NM", status="F", time="", **more):
    return segment("OBX", f2=kind, f3=code, f5=value, f6=unit, f11=status, f14=stamp(time), **more)


def result(sent, *observations, drawn="202603011000", order="F1", panel="CHEM^Chemistry", **header):
    return message("ORU^R01", sent, segment("OBR", f3=order, f4=panel, f7=stamp(drawn)), *observations, **header)


def dose(sent, name, amount, unit, start, **more):
    given = segment("RXA", f3=stamp(start), f5=f"X^{name}", f6=amount, f7=unit, **more)
    return message("RAS^O17", sent, "ORC|RE|D1", given, "RXR|IV")


ADMISSION = [
    message("ADT^A04", at(8), unit="ED^2", setting="E"),
    result(at(11, 30), obx(4.0), obx(88.4, "2160-0^Creatinine^LN", "µmol/L")),
    message("ADT^A01", at(12)),
    message("ADT^A02", at(13), unit="4W^9^B"),
    message("ADT^A02", at(15), unit="MICU^3"),
    dose(at(16), "Vancomycin", 1000, "mg", at(15, 30)),
    message("ORM^O01", at(16), "ORC|NW|C1", segment("OBR", f2="C1", f4="600-7^Blood culture^LN")),
    message("ADT^A03", at(20), "DG1|1||A41.9^Sepsis^I10", unit="MICU^3", f36="20"),
]


@pytest.fixture
def read(write):
    return lambda *messages, **options: shard(write("".join(messages), "feed"), **options)


def test_a_transfer_opens_a_stay_and_a_change_of_bed_does_not(read):
    found = read(*ADMISSION)
    assert found.stays.select("stay_id", "setting", "unit", "time_zero", "ended_at").rows() == [
        ("V1", "ed", "ED", at(8), at(12)),
        ("V1_2", "ward", "4W", at(12), at(15)),
        ("V1_3", "icu", "MICU", at(15), at(20)),
    ]
    facts = found.stays.select("patient_id", "admission_id", "age", "sex", "disposition").unique()
    assert facts.rows() == [("007", "V1", 65, "female", "died")]
    assert values(found) == {"lactate": 4, "creatinine": 1}
    assert found.diagnoses.rows() == [("V1", "icd10", "A419")]


def test_cancelled_transfers_discharges_and_admissions_are_undone(read):
    events = ["A01", "A02", "A12", "A03", "A13"]
    feed = [message(f"ADT^{e}", at(8 + n), unit="ICU" if e == "A02" else "4W") for n, e in enumerate(events)]
    mistake = [message(f"ADT^{event}", at(8 + n), patient="8", visit="V2") for n, event in enumerate(["A01", "A11"])]
    assert read(*feed, *mistake).stays.select("stay_id", "unit", "ended_at").rows() == [("V1", "4W", None)]


def test_without_visit_numbers_each_arrival_after_a_discharge_is_a_new_stay(read):
    days = {1: ("A01", "4W"), 2: ("A02", "ICU"), 3: ("A03", "ICU"), 5: ("A01", "4W")}
    feed = [message(f"ADT^{event}", at(8, day=day), visit="", unit=unit) for day, (event, unit) in days.items()]
    found = read(*feed, result(at(11, day=5), obx(2), drawn=at(10, day=5), visit=""))
    assert found.stays.select("stay_id", "ended_at").rows() == [
        ("007", at(8, day=2)),
        ("007_2", at(8, day=3)),
        ("007_v2", None),
    ]
    assert found.events.select("admission_id", "placed_by_time").rows() == [("007_v2", True)]


def test_a_merged_record_joins_the_survivor(read):
    found = read(
        message("ADT^A01", at(8)),
        result(at(11), obx(3), patient="TEMP", visit=""),
        message("ADT^A40", at(12), "MRG|TEMP^^^H^MR"),
    )
    assert found.stays.select("patient_id", "stay_id").rows() == [("007", "V1")]
    assert values(found) == {"lactate": 3}


def test_patients_are_never_mixed_by_a_shared_number(read):
    found = read(result(at(11), obx(3)), result(at(11), obx(5), patient="8"))
    assert found.events.select("admission_id", "value").sort("value").rows() == [("007/V1", 3), ("8/V1", 5)]
    other = result(at(11), obx(5)).replace("^H^MR", "^ELSEWHERE^MR").replace("19600302", "19990101")
    with pytest.raises(InputError, match="stands for two people"):
        read(result(at(11), obx(3)), other)


@pytest.mark.parametrize(("written", "expected"), [("=^23", [23]), (">^15", [15]), ("<>^23", []), ("^2^-^4", [])])
def test_structured_numbers(read, written, expected):
    found = read(result(at(11), obx(written, kind="SN")))
    assert values(found, "lactate") == expected
    assert found.events.height == 1


@pytest.mark.parametrize("stamped", [False, True])
def test_a_result_is_corrected_and_then_withdrawn(read, stamped):
    """Some laboratories put the time of each version in OBX-14."""
    versions = {11: (4.0, "F"), 12: (1.4, "C"), 13: ("", "W")}
    feed = [result(at(h, 30), obx(v, status=s, time=at(h) if stamped else "")) for h, (v, s) in versions.items()]
    found = read(*feed, feed[0])
    assert [seen(found, at(hour)) for hour in (11, 12, 13, 14)] == [[], [4.0], [1.4], []]
    assert found.events.sort("known_at")["rejected"].to_list() == [None, None, "retracted"]
    assert values(found) == {}
    assert losses(found) == {("measurements", "repeated"): 1}


def test_a_correction_sent_in_the_same_minute_stands_even_if_it_is_lower(read):
    assert values(read(result(at(11), obx(1.4, status="C")), result(at(11), obx(4.0)))) == {"lactate": 1.4}


@pytest.mark.parametrize(("offset", "expected"), [("+0300", at(9)), ("-0030", at(12, 30))])
def test_a_time_with_no_zone_takes_that_of_its_message(read, offset, expected):
    assert read(result(f"202603011205{offset}", obx(2, time=at(12)))).events["time"].to_list() == [expected]


def test_unzoned_beside_zoned_messages_need_a_timezone(read):
    feed = [result("202603011100+0000", obx(2)), result(at(11), obx(3), order="F2")]
    with pytest.raises(InputError, match="--timezone"):
        read(*feed)
    assert sorted(read(*feed[1:], timezone="Asia/Tokyo").events["time"]) == [at(1)]


def test_a_monitor_s_values_under_one_order_are_all_kept(read):
    def beat(minute, value, **more):
        code, unit = "147842^MDC_ECG_HEART_RATE^MDC", "264864^MDC_DIM_BEAT_PER_MIN^MDC"
        return result(at(10, minute), obx(value, code, unit, status="R", time=at(10, minute), **more))

    found = read(beat(1, 80), beat(2, 80), beat(3, 250, f8="INV"), beat(4, 90))
    assert values(found, "heart_rate") == [80, 80, 90]


def test_what_could_be_misread_is_not(read):
    found = read(
        result(at(11), obx(90, "G^Glucose^L", "mg/dL"), panel="UA^Urinalysis"),
        result(at(11), obx(90, "2350-7^Glucose^LN", "mg/dL"), obx(25, "1975-2^^LN", ""), order="F2"),
        result(at(11), obx(40, "11556-8^pO2^LN", "mmHg"), "SPM|1|||BLDV^Venous blood", order="F3"),
        result(at(11), obx("1,250", "777-3^^LN", "10*9/L"), obx("118/76", "BP^BP^L", "mmHg", "ST"), order="F4"),
    )
    assert values(found) == {"sbp": 118, "dbp": 76}
    assert set(found.events["rejected"]) == {None, "not a number", "no unit, and its size suggests umol/L"}
    assert losses(found) == {
        ("2350-7 Glucose", "variable not recognised"): 1,
        ("results", "not of blood"): 1,
        ("blood gases", "not known to be arterial"): 1,
    }


def test_the_starter_map_lists_local_codes_and_a_map_names_them(read, write, tmp_path):
    feed = [
        result(at(11), obx(2), obx(176.8, "K1^Krea^L", ""), obx(5, "X2^Lactate^L"), obx(99, "P3^Puls^L", "/min")),
        message("RAS^O17", at(12), segment("RXA", f3=stamp(at(12)), f5="4711")),
    ]
    api.inspect(write("".join(feed), "feed"), write_map=tmp_path / "starter.yaml")
    assert all(name in (tmp_path / "starter.yaml").read_text() for name in ('"K1 Krea"', '"P3 Puls"', '"4711"'))
    names = 'names: {"K1 Krea": {variable: creatinine, unit: umol/L}, X2: ignore, Puls: heart_rate}'
    found = read(*feed, map=write(f'{names}\ndrugs: {{"4711": meropenem}}', "map.yaml"))
    assert values(found) == {"lactate": 2, "creatinine": 2, "heart_rate": 99}
    assert found.drugs["ingredient"].to_list() == ["meropenem"]


def test_drug_orders_and_doses(read):
    def order(kind, control, number, sent, *segments):
        return message(kind, sent, f"ORC|{control}|{number}", *segments)

    found = read(
        message("ADT^A01", at(8)),
        order("RDE^O11", "NW", "A", at(9), "RXE||1^Meropenem|1||g", segment("TQ1", f7=stamp(at(10))), "RXR|IVPB"),
        order("ORM^O01", "DC", "A", at(18)),
        order("OMP^O09", "NW", "B", at(9), "RXO|2^Gentamicin|80||mg"),
        order("OMP^O09", "CA", "B", at(10), "RXO|2^Gentamicin|80||mg"),
        dose(at(12), "Norepinephrine", 8, "mcg", at(11), f4=stamp(at(12)), f12="M1"),
        dose(at(13), "Vancomycin", 1, "g", at(13), f20="RE"),
        dose(at(16), "Sodium chloride 0.9%", 1000, "mL", at(14), f4=stamp(at(16))),
    )
    assert found.drugs.select("ingredient", "start", "stop", "known_at", "route", "dose", "dose_unit").rows() == [
        ("meropenem", at(10), at(18), at(9), "intravenous", 1, "g"),
        ("norepinephrine", at(11), at(12), at(12), "intravenous", 8, "mcg/min"),
    ]
    assert found.drugs["is_order"].to_list() == [True, False]
    assert values(found, "fluid_intake") == [500, 500]


@pytest.mark.parametrize(
    ("finding", "status", "expected"),
    [
        ("Escherichia coli", "F", (True, False)),
        ("No growth at 5 days", "F", (False, False)),
        ("Pending", "P", (None, False)),
        ("Escherichia coli", "X", (False, True)),
    ],
)
def test_a_culture_s_order_and_result_are_one_culture(read, finding, status, expected):
    request = segment("OBR", f2="C1", f4="600-7^Blood culture^LN", f7=stamp(at(16, 10)), f25=status)
    found = read(*ADMISSION, message("ORU^R01", at(9, day=3), request, obx(finding, "600-7^^LN", "", "ST")))
    cultures = found.cultures.select("time", "known_at", "specimen", "positive", "cancelled")
    assert cultures.rows() == [(at(16, 10), at(9, day=3), "blood", *expected)]


def test_every_way_of_saving_a_feed_gives_the_same_cohort(write):
    feed = "".join(ADMISSION)
    forms = {
        "lf": feed.replace("\r", "\n"),
        "crlf and bom": "\ufeff" + feed.replace("\r", "\r\n"),
        "mllp": "".join(f"\x0b{one}\x1c\r" for one in ADMISSION),
        "batch": f"FHS|^~\\&|LAB\rBHS|^~\\&|LAB\r{feed}BTS|8\rFTS|1\r",
        "other separators": feed.replace("|", "#").replace("^", "$"),
        "shuffled and repeated": "".join(random.Random(1).sample(ADMISSION * 2, 16)),
        "utf-16": feed.encode("utf-16"),
        "latin-1": feed.encode("latin-1"),
        "gzip": gzip.compress(feed.encode()),
    }
    expected = tables(shards(write(feed, "plain")))
    for name, content in forms.items():
        assert tables(shards(write(content, name))) == expected, name
    *_, last = [write(one, f"folder/{n % 2}/{n}.txt") for n, one in enumerate(ADMISSION)]
    assert tables(shards(last.parents[1])) == expected


@pytest.mark.parametrize("frame", ["", "\x0b"])
def test_a_file_that_stops_within_a_value_is_refused(read, frame):
    whole = result(at(11), obx(120, "8480-6^^LN", "mmHg"))
    with pytest.raises(InputError, match="cut off"):
        read(frame + whole[: whole.index("|120|") + 3])


def test_highlighting_and_control_characters_do_not_reach_a_value():
    _, observation = parse("MSH|^~\\&|LAB\nOBX|\\H\\4.2\\N\\|a\\X00\\b\\T\\c")
    assert (observation.text(1).strip(), observation.text(2)) == ("4.2", "a b&c")


def test_a_malformed_message_is_counted_and_stops_no_other(read):
    found = read(result(at(11), obx(2)), result(at(11), obx(3, time="Secret"), order="F2"))
    assert values(found) == {"lactate": 2}
    assert losses(found) == {("message", "OBX-14 is not a valid time"): 1}
    (refusal,) = hl7_records(result(at(11), "NTE" + "|" * 300_000), Site())
    assert "over the limit" in refusal.reason


def test_simulated_hospital(data):
    account = api.inspect(data("hl7v2") / "simhospital" / "messages.out")
    coverage = {
        name: (count, highest) for name, count, highest in account.coverage["variable", "values", "highest"].rows()
    }
    assert account.patients == 400
    assert coverage["creatinine"] == (332, pytest.approx(369 / 88.4))
    assert coverage["sbp"] == (61, 183.18)
    assert account.changes.filter(what="tt-0003-03 Sodium")["count"].to_list() == [69]


def test_ihe_monitor_message(data):
    found = shard(data("hl7v2") / "ipf-pcd01" / "pcd01-request.hl7")
    assert values(found) == {"sbp": 120, "dbp": 80, "map": 100}
    assert {str(time) for time in found.events["time"]} == {"2009-08-13 04:57:15"}
    assert found.stays["stay_id"].to_list() == ["789567"]
