"""Adapt a model from hospital A to samples of B, and measure both guarantees there. Prints Markdown tables.

python benchmarks/adapting.py PHYSIONET_2019
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from tocsin import api
from tocsin.cohort.splits import draw
from tocsin.models.adaptation.comparison import compare
from tocsin.models.adaptation.rehearsal import rehearse
from tocsin.models.adaptation.retuning import threshold_margin
from tocsin.models.guarantees import Counts, Guarantee, guaranteed_threshold
from tocsin.reports.pages.parts import Column

TRAINED_ON, SAMPLES, DRAWS, BUDGET = 8000, (500, 1500, 2500, 4000, 10_000), 500, 80
FIGURES = {"early_auroc": ".3f", "observed_over_expected": ".2f", "caught": ".0%", "alerts_per_100_days": ".0f"}
PROMISES = [(Guarantee(sensitivity=0.8), 1000), (Guarantee(sensitivity=0.8), 5000)]
PROMISES += [(Guarantee(alerts_per_100_days=BUDGET), size) for size in (100, 1000, 5000)]


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def adaptations(model, samples, rest):
    row("stays at B", "chosen", *FIGURES, "seconds", "change in early AUROC")
    before = compare(model, model, rest, True, 0)
    row(0, "", *(Column("", "before", form).text(before.figures[name]) for name, form in FIGURES.items()), "")
    for size, sample in samples.items():
        started = time.process_time()
        try:
            result = api.adapt(sample, model=model)
        except api.InputError as error:
            row(size, error)
            continue
        took, after = time.process_time() - started, compare(model, result.model, rest, True, 0).figures
        cells = (Column("", "after", form).text(after[name]) for name, form in FIGURES.items())
        row(size, result.method, *cells, round(took), Column("", "change", "+.3f").text(after["early_auroc"]))
    print(f"Judged on {before.patients:,} other patients of B, with {before.onsets} known onsets.\n")


def guarantees(model, site):
    """Patients are drawn with replacement, so the whole site is the truth."""
    rehearsal, margins = rehearse(model, [site]), threshold_margin(model) + np.arange(-4, 4, 0.04)
    counts = np.array([rehearsal.count(model.facts.calibration, at) for at in margins], np.float32)

    def figures(drawn):
        septic, caught, hours, alerts = drawn.sum(axis=2).T
        return caught / septic.clip(1), 2400 * alerts / hours

    (sensitivity, rate), random = figures(counts), np.random.default_rng(0)
    row("promise", "patients", "held", "mean achieved", "held by the plain threshold", "refused")
    for guarantee, size in PROMISES:
        chosen, plain = [], []
        for _ in range(DRAWS):
            drawn = counts.take(random.integers(counts.shape[2], size=size), axis=2)
            caught, alerts = figures(drawn)
            plain.append(
                np.flatnonzero(caught >= 0.8).max(initial=0) if guarantee.sensitivity else np.argmax(alerts <= BUDGET)
            )
            try:
                chosen.append(
                    guaranteed_threshold(guarantee, range(len(margins)), lambda at, of=drawn: Counts(*of[at]))
                )
            except api.InputError:
                continue
        truth, holds = (sensitivity, sensitivity >= 0.8) if guarantee.sensitivity else (rate, rate <= BUDGET)
        shares = (f"{each:.1%}" for each in (holds[plain].mean(), 1 - len(chosen) / DRAWS))
        row(guarantee, size, f"{holds[chosen].mean():.1%}", f"{truth[chosen].mean():.3g}", *shares)


def main(folder):
    cohort = api.import_cohort(sys.argv[1], folder / "all")
    stays = pl.concat(cohort.map(lambda shard: shard.stays, "Reading"))
    a, b = (stays.sort(draw(stays["patient_id"], 77)).filter(site=site)["patient_id"] for site in "AB")

    def saved(patients):
        return api.import_cohort(cohort.only(patients), tempfile.mkdtemp(dir=folder))

    model = api.train(saved(a[:TRAINED_ON]))
    adaptations(model, {size: saved(b[:size]) for size in SAMPLES}, saved(b[max(SAMPLES) :]))
    print("At A itself:", api.adapt(saved(a[TRAINED_ON:][:4000]), model=model).reasons, "\n")
    guarantees(model, cohort.only(b))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as workspace:
        main(Path(workspace))
