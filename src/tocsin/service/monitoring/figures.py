"""All the figures at one moment, for the admin page and the metrics alike."""

from dataclasses import dataclass
from datetime import date, timedelta

from tocsin.dictionary import VARIABLES
from tocsin.evaluation.drift import Drift
from tocsin.service.alerts.units import Units, load_units
from tocsin.service.core import Service
from tocsin.service.monitoring.alerting import Answers, Load, answers, loads
from tocsin.service.monitoring.feed import FeedHealth, feed_health
from tocsin.service.monitoring.inputs import Indeterminate, indeterminate, input_drift
from tocsin.service.monitoring.periods import Period, baseline_period, counts_in, week_to

_LATE = timedelta(minutes=5)


@dataclass(frozen=True)
class Figures:
    feed: FeedHealth
    units: Units
    lapsed: list[str]
    loads: dict[str, Load]
    answers: Answers
    baseline: Period | None
    indeterminate: Indeterminate
    drift: dict[str, Drift]

    @property
    def needs_review(self) -> bool | None:
        return self.indeterminate.needs_review(self.indeterminate.weeks[0])

    @property
    def concerns(self) -> list[str]:
        """What an admin should look into, most pressing first."""
        feed, escalated = self.feed, sum(load.escalated for load in self.loads.values())
        drifted = [VARIABLES[name].label for name, found in self.drift.items() if found.has_drifted]
        concerns = {
            "Scoring has stopped. See the service's log.": feed.scorer_idle > _LATE,
            "No results are arriving, so no patient is shown as low risk.": feed.is_silent,
            f"Messages that the webhook has not taken: {feed.undelivered:,}.": feed.undelivered_for > _LATE,
            f"Escalated alerts that nobody has answered: {escalated:,}.": escalated,
            f"Patients who cannot be scored: {len(feed.unscorable):,}.": feed.unscorable,
            f"Patients with results dated in the future: {feed.misdated:,}. Check --timezone.": feed.misdated,
            "Polling the FHIR server is failing.": feed.poller and feed.poller.failures,
            f"The approval has lapsed for {', '.join(self.lapsed)}. Alerts go on; upload a new card.": self.lapsed,
            "Too many hours are indeterminate. Review the model.": self.needs_review,
            f"Inputs have drifted: {', '.join(drifted)}.": drifted,
        }
        return [concern for concern, applies in concerns.items() if applies]


def figures(service: Service) -> Figures:
    now = service.clock.now()
    with service.database.reading() as connection:
        units, period = load_units(connection), baseline_period(connection, now.date())
        baseline, recent = counts_in(connection, period), counts_in(connection, week_to(now.date()))
        return Figures(
            feed_health(service, connection),
            units,
            sorted(name for name, unit in units.items() if unit.has_lapsed(date.today())),
            loads(connection, recent),
            answers(connection, now),
            period,
            indeterminate(connection, now.date(), baseline),
            input_drift(baseline, recent),
        )
