import hashlib
import random
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tocsin.errors import InputError
from tocsin.sources import ReadSettings, read_source
from tocsin.sources.download import data_sets, transfer

BIG = random.Random(0).randbytes(300_000)
FILES = {"LICENSE.txt": b"open", "ed/big file.csv.gz": BIG}
BIG_URL = "ed/big%20file.csv.gz"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, name = self.server, self.path.split("/", 3)[3]
        site.requests.append((name, self.headers["Range"]))
        fault = site.faults[name].pop(0) if site.faults.get(name) else None
        if fault == "silence":
            time.sleep(0.5)
            return
        content = site.files.get(name.replace("%20", " "))
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and site.honours_range else 0
        status = 404 if content is None else 416 if start >= len(content) > 0 else 206 if start else 200
        status = fault if isinstance(fault, int) else status
        body = content[start:] if status < 300 else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", self.path)
        self.end_headers()
        self.wfile.write(body[:50_000] if fault == "drop" else body)

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}"
    # Whatever goes wrong, nothing is asked of any other host.
    monkeypatch.setattr(data_sets, "PHYSIONET", url)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(transfer, "PAUSES_SECONDS", (0, 0))

    def publish(files):
        lines = (f"{hashlib.sha256(content).hexdigest()} {name}\n" for name, content in files.items())
        server.files = {**files, "SHA256SUMS.txt": "".join(lines).encode()}

    server.publish, server.requests, server.faults, server.honours_range = publish, [], {}, True
    server.folder = tmp_path / "out"
    server.get = lambda name="mimic-iv-ed-demo": data_sets.download_data_set(name, server.folder, url + "/")
    server.ranges = lambda: [wanted for name, wanted in server.requests if name == BIG_URL]
    publish(FILES)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_a_real_data_set_arrives_and_can_be_read(site, data):
    real = contents(data("mimic-iv-meds-demo"))
    site.files = {name: real[name] for name in real if name.endswith((".parquet", "SHA256SUMS.txt"))}
    published = site.files["SHA256SUMS.txt"].splitlines(keepends=True)
    site.files["SHA256SUMS.txt"] = b"".join(line for line in published if line.split()[1].decode() in site.files)
    assert contents(site.get("mimic-iv-meds-demo")) == site.files
    assert read_source(site.folder, ReadSettings()).loaders[0]().stays.height >= 27


def test_a_second_run_fetches_only_what_is_damaged(site):
    (site.get() / "LICENSE.txt").write_text("damaged")
    site.requests.clear()
    assert contents(site.get()) == site.files
    assert [name for name, _ in site.requests] == ["SHA256SUMS.txt", "LICENSE.txt"]


def test_dropped_connections_are_resumed_for_as_long_as_they_get_further(site):
    site.faults[BIG_URL] = ["drop"] * 5
    assert contents(site.get()) == site.files
    assert site.ranges() == [None, *(f"bytes={n * 50_000}-" for n in range(1, 6))]


def test_a_later_run_resumes(site):
    site.faults[BIG_URL] = ["drop", 503, 503]
    with pytest.raises(InputError, match=r"503.*Run the command again"):
        site.get()
    assert not (site.folder / "ed/big file.csv.gz").exists()
    assert contents(site.get()) == site.files
    assert site.ranges()[-1] == "bytes=50000-"


def test_a_server_that_ignores_ranges(site):
    site.honours_range, site.faults[BIG_URL] = False, ["drop"] * 3
    with pytest.raises(InputError, match="connection failed"):
        site.get()
    assert contents(site.get()) == site.files


@pytest.mark.parametrize(("part", "requests"), [(BIG, 1), (b"wrong", 2), (BIG + b"more", 2)], ids=range(3))
def test_part_files_left_behind(site, write, part, requests):
    write(part, "out/ed/big file.csv.gz.part")
    assert contents(site.get()) == site.files
    assert len(site.ranges()) == requests


def test_a_wrong_checksum_leaves_no_file(site):
    site.files["LICENSE.txt"] = b"altered"
    with pytest.raises(InputError, match=r"LICENSE\.txt: does not match its checksum"):
        site.get()
    assert not list(site.folder.glob("LICENSE*"))


@pytest.mark.parametrize("name", ["SHA256SUMS.txt", "LICENSE.txt"])
def test_a_missing_file_is_named_and_not_asked_for_again(site, name):
    del site.files[name]
    with pytest.raises(InputError, match=f"mimic-iv-ed-demo/2.2/{name}: the server answered 404"):
        site.get()
    assert site.requests.count((name, None)) == 1


def test_redirects_are_followed(site):
    site.faults[BIG_URL] = [302]
    assert contents(site.get()) == site.files


def test_a_silent_server(site, monkeypatch):
    monkeypatch.setattr(transfer, "TIMEOUT_SECONDS", 0.05)
    site.faults["SHA256SUMS.txt"] = ["silence"] * 3
    with pytest.raises(InputError, match="no answer"):
        site.get()


def test_the_limit_on_size(site, monkeypatch):
    monkeypatch.setattr(transfer, "MAX_FILE_BYTES", 1000)
    with pytest.raises(InputError, match="over the limit of 1,000 bytes"):
        site.get()


@pytest.mark.parametrize("name", ["../escaped", "ed/../../escaped", "{tmp}/escaped", "..\\escaped", "C:escaped"])
def test_paths_that_leave_the_folder_are_refused(site, tmp_path, name):
    site.publish({name.format(tmp=tmp_path): b"x"})
    with pytest.raises(InputError, match="not a path inside the folder"):
        site.get()
    assert contents(tmp_path) == {}


def test_a_link_out_of_the_folder_is_refused(site, tmp_path):
    site.folder.mkdir()
    (site.folder / "ed").symlink_to(tmp_path)
    with pytest.raises(InputError, match="a link leads it out"):
        site.get()


@pytest.mark.parametrize("name", ["LICENSE.txt", "SHA256SUMS.txt"])
def test_a_users_own_file_is_never_replaced(site, write, name):
    write("mine", f"out/{name}")
    with pytest.raises(InputError, match="Choose another folder"):
        site.get()
    assert contents(site.folder) == {name: b"mine"}


def test_bad_names_addresses_and_lists(site):
    with pytest.raises(InputError, match="They are physionet-2019, mimic-iv-demo"):
        site.get("mimic")
    with pytest.raises(InputError, match="--base-url must be a web address"):
        data_sets.download_data_set("eicu-demo", site.folder, "mirror")
    site.files["SHA256SUMS.txt"] = b"<html>Please sign in</html>"
    with pytest.raises(InputError, match="not a list of checksums"):
        site.get()


def test_eicus_second_copy_is_skipped(site):
    site.publish({"patient.csv.gz": b"a", "sqlite/eicu.sqlite3.gz": b"b"})
    assert set(contents(site.get("eicu-demo"))) == {"patient.csv.gz", "SHA256SUMS.txt"}


def test_the_challenges_stays_are_found_on_index_pages(site):
    stays = {f"training/training_set{hospital}/p{hospital}1.psv": b"HR|O2Sat|Temp\n80|97|37\n" for hospital in "AB"}
    for hospital in "AB":
        index = f'<a href="../">../</a> <a href="../x.psv">x</a> <a href="p{hospital}1.psv">p</a>'
        site.files[f"training/training_set{hospital}/"] = index.encode()
    site.files |= stays | {"training/training_setB/pB1.psv": b"<html>Busy</html>"}
    with pytest.raises(InputError, match=r"pB1\.psv: does not begin as it should"):
        site.get("physionet-2019")
    site.files |= stays
    assert {name: content for name, content in contents(site.get("physionet-2019")).items() if "psv" in name} == stays


def test_the_command(site, tocsin, tmp_path):
    done = tocsin("download", "mimic-iv-ed-demo", "--base-url", data_sets.PHYSIONET)
    assert "Licence: ODbL" in done.stdout
    assert (tmp_path / "mimic-iv-ed-demo/LICENSE.txt").read_bytes() == b"open"
