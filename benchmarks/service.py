"""The live service on loopback, in a process of its own: a full hospital, a burst, the hour's close, and a month.

Latency is the client's: from when a message was due to be sent until GET /api/stays answers with the new score.
"""

import argparse
import asyncio
import random
import re
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
import orjson

START = datetime(2026, 3, 1)
HOUR = timedelta(hours=1)

# LOINC code, unit, mean and spread.
SIGNS = [
    ("8867-4", "/min", 84, 12),
    ("9279-1", "/min", 18, 3),
    ("8310-5", "Cel", 37, 0.5),
    ("8480-6", "mm[Hg]", 120, 15),
    ("8462-4", "mm[Hg]", 66, 9),
    ("8478-0", "mm[Hg]", 84, 10),
    ("59408-5", "%", 96, 1),
    ("2345-7", "mg/dL", 120, 20),
    ("2524-7", "mmol/L", 1.5, 0.2),
    ("6690-2", "10*3/uL", 9, 1.5),
]
chance, numbers = random.Random(0), count()


def bundle(resources):
    return orjson.dumps(
        {"resourceType": "Bundle", "type": "transaction", "entry": [{"resource": r} for r in resources]}
    )


def admission(bed, start, end=None):
    period = {"start": f"{start.isoformat()}Z"} | ({"end": f"{end.isoformat()}Z"} if end else {})
    place = [{"location": {"display": f"Ward {bed % 150}"}}]
    subject = {"reference": f"Patient/p{bed}"}
    return [
        {
            "resourceType": "Patient",
            "id": f"p{bed}",
            "birthDate": "1960-01-01",
            "name": [{"family": f"Simulated {bed}"}],
        },
        {
            "resourceType": "Encounter",
            "id": f"e{bed}",
            "class": {"code": "IMP"},
            "subject": subject,
            "period": period,
            "location": place,
        },
    ]


def results(bed, moment, signs=SIGNS):
    return [
        {
            "resourceType": "Observation",
            "id": f"o{next(numbers)}",
            "status": "final",
            "code": {"coding": [{"system": "http://loinc.org", "code": code}]},
            "subject": {"reference": f"Patient/p{bed}"},
            "encounter": {"reference": f"Encounter/e{bed}"},
            "effectiveDateTime": f"{moment.isoformat()}Z",
            "valueQuantity": {"value": round(chance.gauss(mean, spread), 1), "code": unit},
        }
        for code, unit, mean, spread in signs
    ]


class Server:
    """With the least that a client can be, since it shares the machine's cores with the service."""

    def __init__(self, database, now):
        command = [sys.executable, Path(__file__).with_name("service_process.py"), database, now.isoformat()]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        url, self._token = self.process.stdout.readline().split()
        self._port, self._idle = int(url.rpartition(":")[2]), []

    async def ask(self, method, path, body=b""):
        self._idle = [one for one in self._idle if time.monotonic() - one[2] < 3]
        reader, writer, *_ = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
        headers = f"Host: 127.0.0.1\r\nAuthorization: Bearer {self._token}\r\nContent-Length: {len(body)}"
        writer.write(f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body)
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        self._idle.append((reader, writer, time.monotonic()))
        if head.split()[1] != b"200":
            sys.exit(f"{method} {path}: {head.split()[1]} {answer}")
        return answer

    async def post_all(self, bodies, at_once=4):
        async def sender():
            for body in bodies:
                await self.ask("POST", "/fhir", body)

        await asyncio.gather(*(sender() for _ in range(at_once)))

    def go_to(self, moment):
        """The seconds until every score is up to date."""
        started = time.perf_counter()
        print(moment.isoformat(), file=self.process.stdin, flush=True)
        self.process.stdout.readline()
        return time.perf_counter() - started

    def gigabytes(self, measure):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(rf"{measure}:\s+(\d+)", status)[1]) * 1024 / 1e9

    def stop(self):
        self.process.stdin.close()
        self.process.wait()


async def burst(server, beds, now, seconds, per_second):
    """Messages of 20 results go out on time, whether or not earlier ones are answered. Every fifth is followed up."""
    acknowledged, scored, started = [], [], time.perf_counter()

    async def send(number):
        due, bed, moment = (
            started + number / per_second,
            chance.choice(beds),
            now + timedelta(seconds=number / per_second),
        )
        await server.ask("POST", "/fhir", bundle(results(bed, moment - HOUR / 60) + results(bed, moment)))
        acknowledged.append(time.perf_counter() - due)
        if number % 5 == 0:
            assert orjson.loads(await server.ask("GET", f"/api/stays/e{bed}"))[-1]["provisional"]
            scored.append(time.perf_counter() - due)

    async with asyncio.TaskGroup() as group:
        for number in range(int(seconds * per_second)):
            await asyncio.sleep(started + number / per_second - time.perf_counter())
            group.create_task(send(number))
    return [np.percentile(times, [50, 99]) * 1000 for times in (acknowledged, scored)]


def row(what, figure):
    print(f"| {what} | {figure} |", flush=True)


async def hospital(database, beds, seconds):
    now = START + 72 * HOUR + HOUR / 60
    server, started = Server(database, now), time.perf_counter()
    history = lambda bed: [one for hour in range(72) for one in results(bed, START + (hour + 0.5) * HOUR)]  # noqa: E731
    await server.post_all(bundle(admission(bed, START) + history(bed)) for bed in range(beds))
    server.go_to(now + HOUR / 4)
    row(
        f"Loading {beds:,} beds with 720 results each",
        f"{beds * 720 / (time.perf_counter() - started):,.0f} results a second",
    )

    per_second = max(beds // 50, 5)
    acknowledged, scored = await burst(server, range(beds), now + HOUR / 4, seconds, per_second)
    row(
        f"{seconds} s of {20 * per_second:,} results a second: to the acknowledgement",
        "median {:.0f} ms, 99th percentile {:.0f} ms".format(*acknowledged),
    )
    row("... and to the updated score", "median {:.0f} ms, 99th percentile {:.0f} ms".format(*scored))

    server.go_to(now := now + HOUR / 2)
    started = time.perf_counter()
    singles = (bundle(results(chance.randrange(beds), now, [chance.choice(SIGNS)])) for _ in range(100 * per_second))
    await server.post_all(singles, at_once=32)
    server.go_to(now + HOUR / 6)
    row(
        "One result to a message, over 32 connections, scored",
        f"{100 * per_second / (time.perf_counter() - started):,.0f} a second",
    )
    row("Closing the hour for every bed at once", f"{server.go_to(now + HOUR / 2):.1f} s")
    row("Peak memory", f"{server.gigabytes('VmHWM'):.2f} GB")
    server.stop()

    started = time.perf_counter()
    server = Server(database, now + HOUR * 0.6)
    server.go_to(now + HOUR * 0.6)
    row("From a restart until every bed is scored", f"{time.perf_counter() - started:.0f} s")
    server.stop()


async def month(database, beds):
    """Each bed gets 10 results an hour. A tenth of the patients stay all month, and the others 2 to 7 days."""
    server, patients, present = Server(database, START), count(), {}
    print("\n| day | GB | ms to the updated score: median, 99th percentile | ms to close an hour |\n|---|---|---|---|")
    closes = []
    for hour in range(30 * 24):
        now = START + (hour + 0.5) * HOUR
        closes.append(server.go_to(now))
        changes = [one for bed, stay in present.items() if stay[1] <= now for one in admission(bed, stay[0], now)]
        present = {bed: stay for bed, stay in present.items() if stay[1] > now}
        while len(present) < beds:
            bed = next(patients)
            present[bed] = (now - HOUR / 4, now + HOUR * (1000 if bed < beds / 10 else chance.uniform(48, 168)))
            changes += admission(bed, present[bed][0])
        await server.post_all(iter([bundle(changes), *(bundle(results(bed, now)) for bed in present)]))
        if (hour + 1) % (5 * 24) == 0:
            server.go_to(now + HOUR / 30)
            _, (median, worst) = await burst(server, list(present), now + HOUR / 30, 10, per_second=50)
            figures = f"{server.gigabytes('VmRSS'):.2f} | {median:.0f}, {worst:.0f} | {np.mean(closes) * 1000:.0f}"
            row((hour + 1) // 24, figures)
            closes.clear()
    server.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beds", type=int, default=5000)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--month-beds", type=int, default=100)
    parser.add_argument("--db", help="An empty database for the hospital. The default is a temporary SQLite file.")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if given.beds:
            print("| the service | measured |\n|---|---|")
            asyncio.run(hospital(given.db or f"{folder}/hospital.db", given.beds, given.seconds))
        if given.month_beds:
            asyncio.run(month(f"{folder}/month.db", given.month_beds))
