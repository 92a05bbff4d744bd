"""The live service."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from zoneinfo import ZoneInfo

import tzlocal

from tocsin.api.arguments import Location
from tocsin.models import Model, load_model
from tocsin.service.clock import FeedClock, LiveClock
from tocsin.service.options import Options, read_config
from tocsin.service.serving import Running, serving
from tocsin.sources import ReadSettings
from tocsin.sources.export.user_map import read_map
from tocsin.store.database import DEFAULT_URL


@contextmanager
def serve(
    *,
    db: Location = DEFAULT_URL,
    model: Model | Location | None = None,
    map: Location | None = None,
    timezone: str | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    mllp_port: int | None = None,
    mllp_allow: Sequence[str] = (),
    tls_cert: Location | None = None,
    tls_key: Location | None = None,
    proxy: Sequence[str] = (),
    public_url: str | None = None,
    config: Location | None = None,
    replay: bool = False,
) -> Iterator[Running]:
    """Run the service for the length of a `with` block. `running.stopped.wait()` keeps it going.

    Times that state no zone are in `timezone`: by default this machine's, or UTC in a replay.
    """
    ReadSettings(timezone=timezone)
    zone = ZoneInfo(timezone or "UTC") if timezone or replay else tzlocal.get_localzone()
    cert, key = (None if path is None else Path(path) for path in (tls_cert, tls_key))
    options = Options(
        db, host, port, mllp_port, tuple(mllp_allow), cert, key, tuple(proxy), public_url, read_config(config)
    )
    scorer = load_model(model)
    with serving(options, scorer, FeedClock() if replay else LiveClock(), zone, read_map(map)) as running:
        yield running
