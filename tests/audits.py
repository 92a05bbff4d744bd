"""Specifications and made-up scores for the audit's tests."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

from tocsin.audit.run import Evidence, run_audit
from tocsin.audit.specification import read_specification

TODAY = date.today()
NEXT_YEAR = TODAY + timedelta(days=365)


def terms(**changes):
    consulted = {"name": "Example committee", "role": "Example role", "affiliation": "Example hospital"}
    return {
        "use_case": "Warn the nurse in charge of sepsis in adults.",
        "fairness_criterion": "equalized_odds",
        "fairness_rationale": "We accept more false alarms so that no group is missed more often.",
        "acceptable_fnr": 0.15,
        "acceptable_fpr": 0.25,
        "stakeholders_represented": [
            consulted | {"consultation_date": date(2026, 1, 5), "consultation_method": "Meeting"}
        ],
        "stakeholders_not_represented": [{"group": "Patients", "reason": "Not yet asked", "mitigation": "A panel"}],
        "validity_horizon": NEXT_YEAR,
        "sunset_condition": "Retraining.",
        "monitoring_frequency": "monthly",
        "threshold": 0.5,
    } | changes


def reference_rows():
    """The paper's test stays: each sex's true and false positives and negatives."""
    kinds = [(1, 0.9), (1, 0.1), (0, 0.8), (0, 0.2)]
    counts = {"Male": (4, 3, 2, 8), "Female": (6, 1, 0, 11)}
    rows = [
        (sex, *kind) for sex in counts for kind, times in zip(kinds, counts[sex], strict=True) for _ in range(times)
    ]
    return pl.DataFrame(rows, ["sex", "label", "risk"], orient="row")


def fair_rows(stays, seed):
    """One row for each stay, from a model that is calibrated and treats every group, site and period alike."""
    random = np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(-random.normal(-1, 2, stays)))
    return pl.DataFrame(
        {
            "risk": risk,
            "label": random.random(stays) < risk,
            "sex": random.choice(["female", "male"], stays),
            "language": random.choice(["first", "second", "third"], stays),
            "site": random.choice(["north", "south"], stays),
            "arrived_at": np.datetime64(datetime(2024, 1, 1)) + random.integers(0, 700, stays).astype("timedelta64[D]"),
        }
    )


def audit_rows(rows, features=None, seed=0, **changes):
    """The card for a table with one row for each stay, without reading or writing any file."""
    stays = rows.with_row_index("stay").with_columns(septic=pl.col("label").cast(pl.Boolean))
    stays = stays if "patient" in rows else stays.with_columns(patient="stay")
    hours = stays.select("stay", "risk", abstain=pl.col("abstain") if "abstain" in rows else False)
    evidence = Evidence(hours, stays, [("In the table", rows.height)], features=features)
    return run_audit(evidence, read_specification(terms(**changes), TODAY), "stay", seed, TODAY)


def named(records, group, column=None):
    (found,) = (record for record in records if record.group == group and column in (None, record.column))
    return found
