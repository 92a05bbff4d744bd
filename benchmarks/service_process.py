"""The live service, with a clock that standard input can set: a line is an ISO time to run on from."""

import sys
from datetime import UTC, datetime

from tocsin.models import load_model
from tocsin.service.access.tokens import create_token
from tocsin.service.clock import LiveClock, wall_time
from tocsin.service.options import Options
from tocsin.service.serving import serving
from tocsin.sources.export.names import Names

database, start = sys.argv[1:]
ahead = datetime.fromisoformat(start) - wall_time()
with serving(Options(database, port=0), load_model(), LiveClock(lambda: wall_time() + ahead), UTC, Names()) as running:
    print(running.url, create_token(running.service.database, "admin", "benchmark"), flush=True)
    for line in sys.stdin:
        ahead = datetime.fromisoformat(line.strip()) - wall_time()
        running.service.scorer.wait_until_current()
        print("current", flush=True)
