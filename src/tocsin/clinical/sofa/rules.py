"""SOFA's bands, and the named sets of rules for what the original paper leaves open."""

from dataclasses import dataclass
from typing import Literal

from tocsin.clinical.bands import Bands
from tocsin.dictionary.files import read_beside


@dataclass(frozen=True)
class Rules:
    # Hours count from the stay's time zero, or are whole clock hours from its first heart rate.
    origin: Literal["time-zero", "first-heart-rate"]
    # Ventilation holds for 14 hours unless something else is charted, or only within a run of two entries or more,
    # which another device ends only if its oxygen flow is charted too.
    ventilation: Literal["until-charted-otherwise", "between-entries"]
    # With no verbal response to test, the GCS is left unscored, or is taken as 15.
    intubated: Literal["unassessable", "normal"]
    # During bladder irrigation, urine is left unscored, or is what came out less what went in.
    irrigation: Literal["unassessable", "subtract"]
    # The first urine entry starts the clock, or is taken as all the urine since the first heart rate.
    first_urine: Literal["starts-the-clock", "since-charting-began"]
    # An infusion counts in each hour that it touches, or only if it is running as the hour ends.
    infusions: Literal["any-time-in-hour", "end-of-hour"]
    # A cuff and an arterial line charted at the same minute count each, or as their mean.
    simultaneous_pressures: Literal["each", "mean"]
    estimate_mean_pressure: bool  # From systolic and diastolic, in an hour with none charted.
    results_without_admission: bool  # Those placed in one by their time. Blood gases always count.
    earlier_stays: bool  # Whether what was charted at the bed in an earlier stay counts.


_FILE = read_beside(__file__)

BANDS: dict[str, dict[str, Bands]] = _FILE["bands"]
ORGANS = list(BANDS)
RULE_SETS = {name: Rules(**rules) for name, rules in _FILE["rule_sets"].items()}
