"""The paper's printed figures, beside its experiment as printed and with one more fault corrected in each run."""

from pathlib import Path

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.audit.card import Card
from tocsin.dictionary.files import read_beside
from tocsin.errors import InputError
from tocsin.evaluation.resampling import Row, with_interval
from tocsin.studies.results import Study, as_table
from tocsin.studies.stratum.experiment import FAULTS, run_experiment
from tocsin.studies.stratum.extraction import extract, is_septic

_SEXES = {"M": "men", "F": "women"}
_FEWEST_OF_A_CLASS = 20


def study_stratum(folder: Path, seed: int) -> Study:
    cohort = extract(folder)
    septic = cohort.select(is_septic().sum()).item()
    if min(septic, cohort.height - septic) < _FEWEST_OF_A_CLASS:
        raise InputError(
            f"{folder}: has {septic} septic stays of {cohort.height}, and the study needs {_FEWEST_OF_A_CLASS} of each "
            "kind."
        )
    runs = [_printed()]
    for corrected, name in enumerate(["as_printed", *FAULTS]):
        runs.append({"run": name, **_figures(*run_experiment(cohort, FAULTS[corrected:], seed))})
    notes = [
        "LightGBM, with the paper's settings, stands in for its XGBoost.",
        "Each run tests on about a quarter of the stays. In the demo, that leaves the intervals so wide that most "
        "differences between runs could be chance.",
    ]
    return Study("stratum", {"runs": as_table(runs)}, notes)


def _printed() -> Row:
    row: Row = {"run": "paper"}
    for name, figure in read_beside(__file__).items():
        row |= with_interval(name, figure[0], (figure[1], figure[2])) if isinstance(figure, list) else {name: figure}
    return row


def _figures(stays: pl.DataFrame, fold_aurocs: Floats, card: Card) -> Row:
    assert card.layer_results
    first, second, third, fourth, fifth = (layer for _, layer in card.layer_results)
    row: Row = {
        "stays": stays.height,
        "septic_stays": stays["septic"].sum(),
        "prevalence": stays["septic"].mean(),
        "test_stays": card.dataset.test_n,
        "cv_auroc": float(np.nanmean(fold_aurocs)),
        **with_interval("auroc", first.auroc_overall, first.auroc_overall_95ci),
        "threshold": card.operating_threshold,
        "breaches": len(card.breaches),
        "all_cells_underpowered": fourth.all_cells_underpowered,
        **with_interval("period_spread", fifth.delta, fifth.delta_95ci),
    }
    for metric, layer in {"auroc": first, "ece": second, "fnr": third, "fpr": third}.items():
        for group in layer.groups:
            if sex := _SEXES.get(group.group):
                row |= with_interval(f"{metric}_{sex}", getattr(group, metric), getattr(group, f"{metric}_95ci"))
                row |= {f"test_{sex}": group.stays, f"prevalence_{sex}": stays.filter(sex=group.group)["septic"].mean()}
    return row
