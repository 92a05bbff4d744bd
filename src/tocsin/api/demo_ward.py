"""A simulated ward, replayed into a real service."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from tocsin.api.arguments import check_seed, read
from tocsin.api.auditing import audit
from tocsin.api.demonstration import write_specification
from tocsin.api.scoring import score
from tocsin.api.serving import serve
from tocsin.errors import InputError
from tocsin.service.access.callers import Caller
from tocsin.service.access.sessions import sign_in_link
from tocsin.service.access.tokens import create_token
from tocsin.service.alerts.units import UnitSettings
from tocsin.service.clock import wall_time
from tocsin.service.core import Service
from tocsin.service.failures import log_failure
from tocsin.service.replay.delivery import Delivery
from tocsin.service.replay.stream import Message, messages, paced
from tocsin.service.serving import Running
from tocsin.simulation import simulate_export
from tocsin.simulation.ward import UNITS, simulate_arrivals, with_treatment
from tocsin.wire.fhir.writing import fhir_messages

SECONDS_AN_HOUR = 5.0

_ACTOR = "demo"
_TICK = timedelta(minutes=3)
_SETTINGS = UnitSettings(escalation_minutes=180)
_OVERRIDE = "A demonstration on simulated patients, whose alerts reach nobody."
_LIVE_BEFORE_OPENING = timedelta(hours=5)  # So that there are alerts to see at once.


@dataclass(frozen=True)
class DemoWard:
    running: Running
    shadow_unit: str

    def link(self) -> str:
        """A new one each time. It signs one browser in, as an admin."""
        return sign_in_link(self.running.service.database, self.running.url, Caller(_ACTOR, "admin"))


@contextmanager
def serve_demo(*, port: int = 8000, seed: int = 0, seconds_an_hour: float = SECONDS_AN_HOUR) -> Iterator[DemoWard]:
    """Run a simulated ward for the length of a `with` block, on a database that is then deleted."""
    if not seconds_an_hour > 0:
        raise InputError(f"seconds_an_hour must be above 0, not {seconds_an_hour}.")
    opening = wall_time().replace(minute=0, second=0, microsecond=0)
    check_seed(seed)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="tocsin-demo-")))
        running = stack.enter_context(serve(db=folder / "ward.db", port=port, replay=True))
        service, stream = running.service, _endless(opening, seed)
        delivery = Delivery(running.url, create_token(service.database, "feed", _ACTOR), None)
        stack.enter_context(closing(delivery.sender))

        _play(stream, delivery, opening - _LIVE_BEFORE_OPENING)
        _go_live(service, folder, seed)
        while service.clock.now() < opening:
            _play(stream, delivery, service.clock.now())
            service.scorer.wait_until_current()

        leaving = threading.Event()
        moving = takewhile(
            lambda _: not leaving.is_set(), paced(_ticking(stream, service.clock.now()), 1 / seconds_an_hour)
        )
        feed = threading.Thread(target=_keep_playing, args=[moving, delivery, running], daemon=True)
        feed.start()
        stack.callback(feed.join)
        stack.callback(leaving.set)
        yield DemoWard(running, UNITS[-1].name)


def _endless(opening: datetime, seed: int) -> Iterator[Message]:
    waiting: list[Message] = []
    for export, beds, until in simulate_arrivals(opening, seed):
        stream = messages(read(export, {}).then(with_treatment), "fhir", beds)
        waiting = sorted([*waiting, *stream], key=attrgetter("moment"))
        yield from (message for message in waiting if message.moment < until)
        waiting = [message for message in waiting if message.moment >= until]


def _ticking(stream: Iterator[Message], now: datetime) -> Iterator[Message]:
    """A clock that leapt would make the scorer look late, and every patient stale."""
    for message in stream:
        while now + _TICK < message.moment:
            now += _TICK
            yield Message(now, next(fhir_messages(now, [])))
        now = message.moment
        yield message


def _go_live(service: Service, folder: Path, seed: int) -> None:
    write_specification(specification := folder / "specification.yaml")
    # Without its planted typing errors, of which scoring would warn.
    scores = score(simulate_export(seed=seed).filter(pl.col("HR") < 300), model=service.model)
    card = audit(scores, spec=specification, model=service.model)
    service.scorer.wait_until_current()
    for unit in UNITS[:-1]:
        service.actions.configure(unit.name, _SETTINGS, _ACTOR)
        service.actions.go_live(unit.name, card, _ACTOR, _OVERRIDE)


def _play(stream: Iterator[Message], delivery: Delivery, until: datetime = datetime.max) -> None:
    for message in stream:
        if cause := delivery.deliver(message):
            raise InputError(f"The service refused a simulated message: {cause}")
        if message.moment >= until:
            return


def _keep_playing(stream: Iterator[Message], delivery: Delivery, running: Running) -> None:
    try:
        _play(stream, delivery)
    except Exception as error:
        log_failure("The simulated feed", error)
        running.fail("The simulated feed has stopped: see above.")
