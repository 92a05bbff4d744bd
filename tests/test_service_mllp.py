import re
import socket
import ssl
import time
import zlib
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import count, pairwise

import hl7
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import certificate, database_down, eventually
from wards import START, at, served_ward

from tocsin import api
from tocsin.models import load_model
from tocsin.service.clock import FeedClock
from tocsin.service.intake import hl7_answers, mllp
from tocsin.service.intake.parsing import MAX_MESSAGE_BYTES
from tocsin.service.options import Options
from tocsin.service.serving import serving
from tocsin.sources.export.names import Names
from tocsin.store import tables
from tocsin.wire.hl7v2.acknowledgements import Header, Verdict, acknowledgements
from tocsin.wire.hl7v2.framing import Unframer, framed

_ids = count(1)


def message(*segments, kind="ORU^R01", sent="20260301080000+0000", id=None, version="2.5.1", modes="|"):
    header = f"MSH|^~\\&|LAB|EAST|SEPSIS|WEST|{sent}||{kind}|{id or next(_ids)}|P|{version}|||{modes}"
    return "\r".join([header, *segments, ""]).encode()


def who(key):
    return f"PID|1||{key}^^^H^MR||Test^Patient||19580505|F\rPV1|1|I|Ward 4{'|' * 16}v-{key}{'|' * 25}202603010800+0000"


def result(key="p0", value="4.0", code="2524-7", unit="mmol/L", form="NM", status="F", time="202603010800", **more):
    return message(
        who(key), f"OBR|1||o-{key}", f"OBX|1|{form}|{code}^^LN||{value}|{unit}|||||{status}|||{time}", **more
    )


class Line:
    def __init__(self, connection):
        self.socket, self.received = connection, b""

    def frame(self):
        while b"\x1c\r" not in self.received:
            more = self.socket.recv(65536)
            assert more, "closed"
            self.received += more
        frame, _, self.received = self.received.partition(b"\x1c\r")
        assert frame[:1] == b"\x0b"
        return frame[1:].decode()

    def answer(self):
        return hl7.parse(self.frame())

    def msa(self):
        return [str(field) for field in self.answer().segment("MSA")[1:]]

    def send(self, body):
        self.socket.sendall(b"\x0b" + body + b"\x1c\r")
        return self

    def is_closed(self):
        with suppress(ConnectionError):
            return self.socket.recv(1) == b""
        return True


@contextmanager
def line_to(ward):
    with socket.create_connection(("127.0.0.1", ward.mllp_port), 30) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield Line(connection)


@pytest.fixture(scope="module")
def ward(tmp_path_factory):
    with served_ward(tmp_path_factory.mktemp("mllp") / "ward.db", mllp_port=0) as ward:
        yield ward


@pytest.fixture
def line(ward):
    with line_to(ward) as line:
        yield line


def stored(ward):
    return [zlib.decompress(row.body) for row in ward.table(tables.messages)]


def test_an_acknowledgement_follows_the_commit_and_mirrors_the_header(ward, line):
    body = result(id="A-1")
    with ward.service.database.write_lock:
        line.send(body).socket.settimeout(0.15)
        with pytest.raises(TimeoutError):
            line.frame()
    line.socket.settimeout(30)
    expected = r"MSH\|\^~\\&\|SEPSIS\|WEST\|LAB\|EAST\|\d{14}\+0000\|\|ACK\^R01\^ACK\|\w{20}\|P\|2.5.1\rMSA\|AA\|A-1\r"
    assert re.fullmatch(expected, line.frame())
    assert line.send(body).msa() == ["AA", "A-1"]
    assert stored(ward).count(body) == 1


def test_the_senders_separators_and_version_are_used(line):
    body = message("PID|1", id="B", version="2.3").translate(bytes.maketrans(b"|^~\\&", b"#-*!$"))
    header, msa, error = line.send(body).frame().split("\r")[:3]
    assert re.fullmatch(r"MSH#-\*!\$#SEPSIS#WEST#LAB#EAST#.*##ACK-R01#\w+#P#2.3", header)
    assert msa == "MSA#AE#B#message: PID!S!3 names no patient"
    assert error == "ERR#---207$message: PID!S!3 names no patient$HL70357"


@pytest.mark.parametrize(
    ("body", "code", "id", "cause"),
    [
        (message("PID|1", id="C"), "AE", "C", "PID-3 names no patient"),
        (message(kind="SIU^S12", id="D"), "AR", "D", "SIU messages are not read"),
        (b"\xff\x00garbage", "AE", "", "does not begin with a valid MSH"),
        (b"", "AE", "", "does not begin with a valid MSH"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause_and_kept(ward, line, body, code, id, cause):
    answer = line.send(body).answer()
    assert (answer["MSA.F1"], answer["MSA.F2"]) == (code, id)
    assert cause in answer["MSA.F3"]
    assert cause in answer["ERR.F8"]
    assert stored(ward)[-1] == body
    assert line.send(result()).msa()[0] == "AA"


@given(st.binary(max_size=60), st.sampled_from([b"", b"MSH", b"MSH|^~\\&|", b"MSH|^~\\&" + b"|" * 8]), st.text())
def test_any_bytes_get_one_frame_that_can_be_read(tail, head, cause):
    (answer,) = acknowledgements(Header.of(head + tail), Verdict.MALFORMED, cause, START)
    assert [segment[:3] for segment in answer.split(b"\r")] == [b"MSH", b"MSA", b"ERR", b""]
    assert not re.search(rb"[\x0b\x1c\n]", answer)


@pytest.mark.parametrize(
    ("modes", "good", "malformed", "unsupported"),
    [
        ("AL|AL", ["CA", "AA"], ["CE"], ["CR"]),
        ("AL|", ["CA"], ["CE"], ["CR"]),
        ("NE|AL", ["AA"], ["AE"], ["AR"]),
        ("SU|ER", ["CA"], ["AE"], ["AR"]),
        ("ER|SU", ["AA"], ["CE"], ["CR"]),
        ("NE|NE", [], [], []),
    ],
)
def test_enhanced_mode(line, modes, good, malformed, unsupported):
    line.send(result(id="g", modes=modes)).send(message("PID|1", id="m", modes=modes))
    line.send(message(kind="SIU^S12", id="u", modes=modes)).send(message("MSA|CA|1", kind="ACK")).send(result(id="end"))
    expected = [[code, id] for id, codes in (("g", good), ("m", malformed), ("u", unsupported)) for code in codes]
    assert [line.msa()[:2] for _ in range(len(expected) + 1)] == [*expected, ["AA", "end"]]


def test_two_frames_in_one_write_and_one_byte_by_byte(ward, line):
    bodies = [result(value=str(n), id=f"F{n}") for n in range(3)]
    line.socket.sendall(b"\r\n\0" + framed(bodies[0]) + b"noise\x1c\r" + framed(bodies[1]))
    for byte in framed(bodies[2]):
        line.socket.sendall(bytes([byte]))
        time.sleep(0.0005)
    assert [line.msa() for _ in bodies] == [["AA", "F0"], ["AA", "F1"], ["AA", "F2"]]
    assert stored(ward)[-3:] == bodies


@given(st.sets(st.integers(0, 40)))
def test_frames_are_the_same_however_they_are_divided(cuts):
    stream, unframer = b"x\x0ba\x1cb\x1c\x1c\r\n\x0bMSH|gave up\x0bMSH|v\x0bt\x1c\r\x0bopen", Unframer()
    edges = [0, *sorted(cuts), len(stream)]
    frames = [frame for start, end in pairwise(edges) for frame in unframer.feed(stream[start:end])]
    assert frames == [(b"a\x1cb\x1c", 4), (b"MSH|v\x0bt", 7)]


def test_an_unfinished_frame_is_never_used_and_a_quiet_connection_stays(ward, line, monkeypatch):
    monkeypatch.setattr(mllp, "FRAME_SECONDS", 0.2)
    line.send(result()).msa()
    before = stored(ward)
    with line_to(ward) as slow:
        slow.socket.sendall(b"\x0b" + result())
        assert slow.is_closed()
    assert stored(ward) == before
    assert line.send(result()).msa()[0] == "AA"


def test_a_frame_over_the_limit_is_refused_and_its_beginning_kept(ward, line):
    body, records = (
        result("long", id="L") + b"NTE|1||" + "é".encode() * (MAX_MESSAGE_BYTES // 2 + 99_999),
        tables.records,
    )
    assert line.send(body).msa() == ["AE", "L", "over the limit of 16,000,000 bytes"]
    assert stored(ward)[-1] == body[:1_000_000]
    assert "over the limit" in ward.table(tables.messages)[-1].fault
    assert "long" not in {row.subject for row in ward.table(records)}
    assert line.send(result()).msa()[0] == "AA"


def test_full_buffers_defer_long_messages_only(line, monkeypatch):
    monkeypatch.setattr(mllp, "MAX_BUFFERED_BYTES", 100_000)
    code, id, text = line.send(result(id="M") + b"NTE|1||" + b"x" * 400_000).msa()
    assert (code, id, text.endswith("try again")) == ("AR", "M", True)
    assert line.send(result()).msa()[0] == "AA"


def test_a_batch_is_answered_by_a_batch(ward, line, monkeypatch):
    messages = [result(id="b1"), message("PID|1", id="b2"), result(id="b3")]
    opening = b"FHS|^~\\&|LAB||||||||file-1\rBHS|^~\\&|LAB||||||||batch-1\r"
    body = opening + b"".join(messages) + b"BTS|3\rFTS|1\r"
    (batch,) = file = hl7.parse_file(line.send(body).frame())
    assert [str(part) for part in (file.header[12], batch.header[12], batch.trailer[1])] == ["file-1", "batch-1", "3"]
    assert [(one["MSA.F1"], one["MSA.F2"]) for one in batch] == [("AA", "b1"), ("AE", "b2"), ("AA", "b3")]
    assert stored(ward)[-3:] == messages
    monkeypatch.setattr(hl7_answers, "MAX_ENTRIES", 2)
    assert line.send(body).msa()[::2] == ["AE", "a batch holds at most 2 messages"]


def test_while_the_database_is_down_a_sender_is_told_to_try_again_or_made_to_wait(ward, line, monkeypatch):
    monkeypatch.setattr(hl7_answers, "_RETRY_SECONDS", 0.02)
    unanswered, counts = result(modes="NE|NE"), ward.service.desk.counts
    with database_down(ward.service.database):
        code, _, text = line.send(result()).msa()
        assert (code, text.endswith("try again")) == ("AR", True)
        deferred = counts["hl7", "deferred"]
        line.send(unanswered)
        eventually(lambda: counts["hl7", "deferred"] > deferred)
    assert line.send(result()).msa()[0] == "AA"
    assert stored(ward)[-2] == unanswered


def test_connections_past_the_limit_and_browsers_are_turned_away(ward, line, monkeypatch):
    assert line.send(result()).msa()[0] == "AA"
    with line_to(ward) as browser:
        browser.socket.sendall(b"POST / HTTP/1.1\r\n\r\n" + framed(result()))
        assert browser.is_closed()
    monkeypatch.setattr(mllp, "MAX_CONNECTIONS", 1)
    with line_to(ward) as another:
        assert another.is_closed()
    assert line.send(result()).msa()[0] == "AA"


@pytest.mark.parametrize(
    "options", [{"mllp_allow": ("127.0.0.2",)}, {"mllp_allow": ("127.0.0.1",), "proxy": ("127.0.0.2",)}]
)
def test_a_sender_that_is_not_allowed_is_turned_away(tmp_path, options, caplog):
    with served_ward(tmp_path / "ward.db", mllp_port=0, **options) as ward, line_to(ward) as line:
        assert line.is_closed()
    assert "not an allowed sender" in caplog.text


def test_tls(tmp_path):
    cert, key = certificate(tmp_path)
    with served_ward(tmp_path / "ward.db", mllp_port=0, tls_cert=cert, tls_key=key, mllp_allow=("127.0.0.1",)) as ward:
        with line_to(ward) as plain:
            assert plain.send(result()).is_closed()
        with line_to(ward) as line:
            line.socket = ssl.create_default_context(cafile=cert).wrap_socket(line.socket, server_hostname="127.0.0.1")
            assert line.send(result(id="T")).msa() == ["AA", "T"]
            line.socket.close()
        assert len(stored(ward)) == 1


def test_only_a_service_in_replay_mode_says_so(line, tmp_path):
    tick, clock = message("NCK|20260301080000+0000", kind="NMD^N02", id="N"), FeedClock()
    assert line.send(tick).msa() == ["AA", "N"]
    options = Options(tmp_path / "replay.db", port=0, mllp_port=0)
    with serving(options, load_model("boosted"), clock, UTC, Names()) as running, line_to(running) as replay:
        assert replay.send(tick).msa() == ["AA", "N", "replay mode"]
    assert clock.now() == START


def test_structured_numbers_corrections_and_zones(tmp_path):
    with served_ward(tmp_path / "ward.db", mllp_port=0, time=at(0.5)) as ward, line_to(ward) as line:
        for key, value in (("equal", "=^23"), ("over", ">^15"), ("not", "<>^23")):
            assert line.send(result(key, value, "9279-1", "/min", "SN")).msa()[0] == "AA"
        for key, value in (("high", "4.0"), ("normal", "1.4")):
            assert line.send(result(key, value)).msa()[0] == "AA"
        for hour, (status, value) in enumerate((("F", "4.0"), ("C", "1.4"), ("W", "1.4")), 1):
            ward.go_to(hour - 0.4)
            assert line.send(result("fixed", value, status=status, sent=f"{ward.time:%Y%m%d%H%M}")).msa()[0] == "AA"
            ward.go_to(hour + 0.01)
        assert line.send(result("zoned", time="202603011200", sent="202603011400+0300")).msa()[0] == "AA"
        ward.settle()
        assert [ward.rows(f"v-{key}")[0]["news2"] for key in ("equal", "over", "not")] == [2, 0, 0]
        fixed, high, normal, none = (
            [r["risk"] for r in ward.rows(f"v-{k}")] for k in ("fixed", "high", "normal", "not")
        )
        assert fixed == [high[0], normal[1], none[2]]
        assert fixed[0] > fixed[1]
    events = api.export(tmp_path / "ward.db", "events")
    values = {"v-equal": 23, "v-over": 15, "v-high": 4, "v-normal": 1.4, "v-zoned": 4}
    assert dict(events.select("stay_id", "value").rows()) == values
    assert events.filter(stay_id="v-zoned")["time"].item() == datetime(2026, 3, 1, 9, tzinfo=UTC)
    assert api.export(tmp_path / "ward.db", "hourly").filter(stay_id="v-fixed")["lactate"][:3].to_list() == [
        4,
        1.4,
        None,
    ]


def test_real_messages(data, tmp_path):
    files = [data("hl7v2") / "simhospital" / "messages.out", *sorted(data("hl7v2").glob("ipf-pcd01/*.hl7"))]
    bodies = [body for file in files for body in re.split(rb"(?=MSH\|)", file.read_bytes()) if body.strip()]
    with served_ward(tmp_path / "ward.db", mllp_port=0, time=datetime(2026, 1, 1)) as ward, line_to(ward) as line:
        answers = [line.send(body).msa() for body in bodies]
        assert Counter(answer[0] for answer in answers) == {"CA": 1011, "CR": 2, "AA": 2}
        assert ward.service.desk.results == 1248
        assert [answer[1] for answer in answers] == [body.split(b"|")[9].decode() for body in bodies]
        assert stored(ward) == bodies
