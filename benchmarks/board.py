"""How long the ward board takes to fetch from a full hospital, over loopback."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from wards import ILL, WELL, encounter, patient, served_ward, vitals

BEDS, UNITS, ILL_ONE_IN = 5000, 150, 25


def fill(ward):
    """Each bed gets 24 recorded hours, and one in `ILL_ONE_IN` an alert."""
    for unit in range(UNITS):
        ward.go_live(f"Unit {unit}")
    for hour in (0.5, 11.5, 23.5):
        ward.go_to(hour)
        for first in range(0, BEDS, 200):
            resources = []
            for bed in range(first, first + 200):
                if hour < 1:
                    resources += [patient(f"p{bed}"), encounter(f"p{bed}", [(f"Unit {bed % UNITS}", 0)], str(bed))]
                resources += vitals(ILL if hour > 23 and bed % ILL_ONE_IN == 0 else WELL, ward.time, f"p{bed}")
            ward.send(*resources)
    ward.go_to(24.01)


def report(client, title, path):
    seconds = []
    for _ in range(30):
        began = time.perf_counter()
        page = client.get(path).raise_for_status()
        seconds.append(time.perf_counter() - began)
    rows, median = page.text.count('<li class="row'), statistics.median(seconds)
    print(f"{title}: {rows} rows, {len(page.content) / 1000:.0f} kB, {median * 1000:.0f} ms at the median")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, served_ward(Path(folder, "ward.db")) as ward:
        fill(ward)
        with ward.client("clinician") as client:
            report(client, "One unit", "/?unit=Unit 1")
            report(client, "All units", "/")
            report(client, "One patient", "/patient?id=p0")
            ward.go_to(24.9)
            report(client, "All units, with the feed silent", "/")
