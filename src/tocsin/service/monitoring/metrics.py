"""GET /metrics. Every label is from a fixed list, or is a unit that an admin has named."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from tocsin.service.clock import wall_time
from tocsin.service.monitoring.alerting import Load
from tocsin.service.monitoring.figures import Figures, figures
from tocsin.service.web.needs import TheService, unknown_caller

router = APIRouter()

MOST_UNITS = 200
OTHER_UNITS = "(other)"


@router.get("/metrics")
def metrics(request: Request, service: TheService) -> Response:
    """For a caller of any role."""
    if request.state.caller is None:
        raise unknown_caller()
    collector = _Collector(figures(service), service.clock.now())
    return Response(generate_latest(collector), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass
class _Collector:
    figures: Figures
    now: datetime

    def collect(self) -> Iterator[Metric]:
        for part in (self._feed, self._alerts, self._model):
            yield from part()

    def _age(self, time: datetime | None, now: datetime | None = None) -> float | None:
        return None if time is None else ((now or self.now) - time).total_seconds()

    def _feed(self) -> Iterator[Metric]:
        feed = self.figures.feed
        messages = CounterMetricFamily("tocsin_messages", "Messages since the start.", labels=["channel", "outcome"])
        for channel, traffic in feed.channels.items():
            for outcome, count in traffic.counts.items():
                messages.add_metric([channel, outcome], count)
        yield messages
        ages = {channel: self._age(traffic.last_message_at) for channel, traffic in feed.channels.items()}
        yield _gauges("last_message_age_seconds", "Since the last message.", "channel", ages)
        yield _gauge("last_result_age_seconds", "Since the last result.", self._age(feed.last_result_at))
        yield _gauge("feed_silent", "1 if no results are arriving.", feed.is_silent)
        yield _gauge("messages_waiting", "Messages in line to be stored.", feed.waiting)
        if feed.poller:
            yield _gauge("poll_failures", "Polls that have failed in a row.", feed.poller.failures)
            age = self._age(feed.poller.last_success_at, wall_time())
            yield _gauge("poll_success_age_seconds", "Since a poll succeeded.", age)
        yield _gauge("scorer_idle_seconds", "Since the scorer's last round.", feed.scorer_idle.total_seconds())
        yield _gauge("patients_unscorable", "Patients whose records cannot be read.", len(feed.unscorable))
        yield _gauges("patients", "Patients in hospital.", "standing", feed.standings)
        yield _gauge("outbox_backlog", "Messages that the webhook has not taken.", feed.undelivered)
        yield _gauge("outbox_age_seconds", "Of the oldest of them.", feed.undelivered_for.total_seconds())

    def _alerts(self) -> Iterator[Metric]:
        units, answers = self.figures.units, self.figures.answers
        # A unit's name in a message is free text, which could hold anything.
        named = sorted(units, key=lambda name: (not units[name].is_live, name))[:MOST_UNITS]
        grouped = defaultdict(list, {name: [Load()] for name in [*named, OTHER_UNITS]})
        for name, load in self.figures.loads.items():
            grouped[name if name in grouped else OTHER_UNITS].append(load)
        loads = {name: Load(*map(sum, zip(*own, strict=True))) for name, own in grouped.items()}
        for name, meaning, field in (
            ("alerts_per_100_patient_days", "Over seven days, shadow mode included.", "per_100_days"),
            ("alerts_open", "Alerts waiting for an answer.", "open"),
            ("alerts_escalated", "Those of them that have been escalated.", "escalated"),
        ):
            yield _gauges(name, meaning, "unit", {unit: getattr(load, field) for unit, load in loads.items()})
        yield _gauges("unit_live", "0 in shadow mode.", "unit", {name: units[name].is_live for name in named})
        yield _gauge("approvals_lapsed", "Live units whose card has expired.", len(self.figures.lapsed))
        yield _gauges("answers", "Over seven days.", "answer", answers.counts | {"none": answers.never})
        waits = {f"{100 * share:g}": wait.total_seconds() for share, wait in answers.waits.items()}
        yield _gauges("time_to_answer_seconds", "Over seven days.", "percentile", waits)

    def _model(self) -> Iterator[Metric]:
        indeterminate, drift = self.figures.indeterminate, self.figures.drift
        yield _gauge("indeterminate_ratio", "Share of the hours of the last seven days.", indeterminate.weeks[0].rate)
        yield _gauge("indeterminate_limit_ratio", "The share above which a review is due.", indeterminate.limit)
        yield _gauge("indeterminate_review", "1 if a review is due.", self.figures.needs_review)
        for name, meaning, field in (
            ("input_per_patient_day", "Hours with a measurement, over seven days.", "recent_per_day"),
            ("input_frequency_changed", "1 if it is measured far more or less often.", "frequency_changed"),
            ("input_distance", "Between the values of the last seven days and the baseline's.", "distance"),
            ("input_values_shifted", "1 if that distance is over its limit.", "values_shifted"),
        ):
            yield _gauges(name, meaning, "variable", {key: getattr(found, field) for key, found in drift.items()})


def _gauge(name: str, meaning: str, value: float | None) -> Metric:
    """What is not known has no sample, since 0 would say that all is well."""
    return GaugeMetricFamily(f"tocsin_{name}", meaning, value)


def _gauges(name: str, meaning: str, label: str, values: Mapping[str, float | None]) -> Metric:
    family = GaugeMetricFamily(f"tocsin_{name}", meaning, labels=[label])
    for key, value in values.items():
        if value is not None:
            family.add_metric([key], value)
    return family
