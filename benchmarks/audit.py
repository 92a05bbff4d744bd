"""Time `tocsin audit` on a million rows, beside fairlearn's resampling of the same rows. Prints Markdown tables."""

import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import yaml
from timing import HEADER, tocsin

ROWS = 1_000_000
RESAMPLES = 2000
FAIRLEARN_RESAMPLES = 3
THRESHOLD = 0.1
GROUPS = {"sex": 2, "race": 5, "site": 4}

# The ceilings are 1, since a breach would end the command with status 1.
SPECIFICATION = {
    **dict.fromkeys(
        ["use_case", "fairness_rationale", "trade_off", "sunset_condition", "monitoring_frequency"], "A benchmark."
    ),
    **{"fairness_criterion": "equalized_odds", "acceptable_fnr": 1, "acceptable_fpr": 1, "threshold": THRESHOLD},
    "stakeholders_represented": [
        dict.fromkeys(["name", "role", "affiliation", "consultation_method"], "None")
        | {"consultation_date": date.today()}
    ],
    "stakeholders_not_represented": [],
    "validity_horizon": date.today() + timedelta(days=30),
}


def simulate(patients: int, path: Path) -> None:
    """A score table with sex, age, race, site and dates, so that every layer has work."""
    random = np.random.default_rng(0)
    patient = np.arange(ROWS) * patients // ROWS
    hour = np.arange(ROWS) - np.searchsorted(patient, patient) + 1
    label = (random.random(patients) < 0.08)[patient] & (hour > ROWS // patients - 9)
    margin = 1.5 * label + 0.7 * (random.normal(size=patients)[patient] + random.normal(size=ROWS)) - 3.5
    arrived = np.datetime64("2024-01-01", "us") + random.integers(700, size=patients).astype("timedelta64[D]")
    table = pl.DataFrame(
        {
            **{"stay_id": patient, "patient_id": patient, "hour": hour, "label": label.astype(np.int8)},
            "risk": 1 / (1 + np.exp(-margin)),
            "time": arrived[patient] + hour.astype("timedelta64[h]"),
            "age": random.integers(18, 91, patients)[patient],
            **{name: random.integers(levels, size=patients)[patient] for name, levels in GROUPS.items()},
        }
    )
    named = (pl.format(f"{name} {{}}", name).alias(name) for name in GROUPS)
    table.with_columns(named).with_columns(pl.col("sex").replace({"sex 0": "female", "sex 1": "male"})).write_parquet(
        path
    )


def fairlearn_per_resample(path: Path) -> float:
    """Seconds for AUROC, FNR and FPR in two groups, which is a small part of the audit."""
    from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate
    from sklearn.metrics import roc_auc_score

    label, risk, sex = (column.to_numpy() for column in pl.read_parquet(path, columns=["label", "risk", "sex"]))
    metrics = {
        "auroc": roc_auc_score,
        "fnr": lambda label, risk: false_negative_rate(label, risk >= THRESHOLD),
        "fpr": lambda label, risk: false_positive_rate(label, risk >= THRESHOLD),
    }
    started = time.perf_counter()
    MetricFrame(
        metrics=metrics,
        y_true=label,
        y_pred=risk,
        sensitive_features=sex,
        n_boot=FAIRLEARN_RESAMPLES,
        ci_quantiles=[0.025, 0.975],
    )
    # It also computes the figures once on the data as it is.
    return (time.perf_counter() - started) / (FAIRLEARN_RESAMPLES + 1)


def main() -> None:
    # Other work goes in a process of its own, since a command inherits the peak memory of the one that starts it.
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1) as pool:
        scores, spec = Path(folder, "scores.parquet"), Path(folder, "spec.yaml")
        spec.write_text(yaml.safe_dump(SPECIFICATION))
        print(HEADER)
        seconds = []
        for patients in (30_000, ROWS):
            pool.submit(simulate, patients, scores).result()
            for unit in ("stay", "hour"):
                job = f"`audit --unit {unit}`: {ROWS:,} rows of {patients:,} patients"
                seconds.append(
                    tocsin(job, "audit", scores, "--spec", spec, "--unit", unit, "-o", Path(folder, "card"), repeats=1)
                )
        theirs, ours = pool.submit(fairlearn_per_resample, scores).result(), max(seconds) / RESAMPLES
    print("\n| | seconds a resample |\n|---|---|")
    print(f"| fairlearn | {theirs:.2f} |\n| tocsin: its slowest whole command, over {RESAMPLES:,} | {ours:.4f} |")
    print(f"\ntocsin is {theirs / ours:,.0f} times faster.")


if __name__ == "__main__":
    main()
