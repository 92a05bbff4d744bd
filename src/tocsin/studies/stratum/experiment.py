"""One run of the paper's experiment, with any of its faults left in."""

from collections.abc import Collection, Sequence
from datetime import date

import numpy as np
import polars as pl

from tocsin.arrays import Floats, Integers
from tocsin.audit.card import Card
from tocsin.audit.cases import select_cases
from tocsin.audit.groups import MIMIC_YEARS
from tocsin.audit.run import Evidence, run_audit
from tocsin.audit.specification import Specification
from tocsin.audit.thresholds import decide
from tocsin.evaluation.ranking import auroc
from tocsin.studies.stratum.extraction import FEATURES, is_septic

# In the order in which the study corrects them.
FAULTS = ("eyes_for_gcs", "split_by_stay", "features_define_label", "fitted_on_test", "shifted_dates")

_PAPERS_SEED = 42
_FOLDS = 5
_ROUNDS = 300

# The paper's XGBoost settings under LightGBM's names, with XGBoost's defaults for the size of a leaf and the penalty.
_SETTINGS = {
    **{"max_depth": 4, "learning_rate": 0.05, "subsample": 0.8, "colsample_bytree": 0.8},
    **{"subsample_freq": 1, "min_child_samples": 1, "min_child_weight": 1, "reg_lambda": 1, "min_data_in_bin": 1},
    **{"n_jobs": 1, "deterministic": True, "verbose": -1},
}


def run_experiment(cohort: pl.DataFrame, faults: Collection[str], seed: int) -> tuple[pl.DataFrame, Floats, Card]:
    """The labelled stays, each training fold's AUROC, and the audit of the test stays."""
    if "eyes_for_gcs" in faults:
        cohort = cohort.with_columns(gcs_total="gcs_eyes")
    stays = cohort.with_columns(septic=is_septic())
    names = [name for name in FEATURES if "features_define_label" in faults or name not in ("gcs_total", "creatinine")]
    by_patient = "split_by_stay" not in faults
    train, test = (stays[rows] for rows in split_stays(stays, by_patient))
    medians = (stays if "fitted_on_test" in faults else train).select(names).median().row(0, named=True)
    train, test = (part.with_columns(pl.col(name).fill_null(medians[name]) for name in names) for part in (train, test))

    out_of_fold, fold_aurocs = np.zeros(train.height), []
    for fitting, held_out in _folds(train, _FOLDS, by_patient):
        out_of_fold[held_out] = _predict(train[fitting], train[held_out], names, seed)
        fold_aurocs.append(auroc(out_of_fold[held_out], train["septic"].to_numpy()[held_out]))
    threshold: float | str | None = "youden"
    if "fitted_on_test" not in faults:
        threshold = decide(select_cases(*_as_scores(train, out_of_fold), "stay"), "youden").threshold

    if "shifted_dates" in faults:
        # The audit refuses dates in the future. Moved back, they pass for real ones, as they did in the paper.
        test = test.with_columns(arrived_at=pl.col("intime").dt.offset_by("-200y")).drop(MIMIC_YEARS)
    evidence = Evidence(*_as_scores(test, _predict(train, test, names, seed)), flow=[("Test stays", test.height)])
    return stays, np.array(fold_aurocs), run_audit(evidence, _specification(threshold), "stay", seed, date.today())


def split_stays(stays: pl.DataFrame, by_patient: bool) -> Sequence[Integers]:
    """Three quarters to train on, and a quarter to test."""
    from sklearn.model_selection import train_test_split

    if by_patient:
        return _folds(stays, 4, by_patient)[0]
    rows, septic = np.arange(stays.height), stays["septic"].to_numpy()
    return list(train_test_split(rows, test_size=0.25, random_state=_PAPERS_SEED, stratify=septic))


def _folds(stays: pl.DataFrame, folds: int, by_patient: bool) -> list[Sequence[Integers]]:
    from sklearn.model_selection import StratifiedGroupKFold

    together = stays["subject_id" if by_patient else "stay_id"].to_numpy()
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=_PAPERS_SEED)
    return list(splitter.split(together, stays["septic"].to_numpy(), together))


def _predict(train: pl.DataFrame, test: pl.DataFrame, names: list[str], seed: int) -> Floats:
    import lightgbm

    data = lightgbm.Dataset(train.select(names).to_numpy(), train["septic"].to_numpy())
    trees = lightgbm.train({"objective": "binary", "seed": seed, **_SETTINGS}, data, _ROUNDS)
    return np.asarray(trees.predict(test.select(names).to_numpy()))


def _as_scores(stays: pl.DataFrame, risk: Floats) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A score table's hours and stays, with one row for each stay."""
    stays = stays.with_row_index("stay").with_columns(patient=pl.col("subject_id").rank("dense") - 1)
    return stays.select("stay", risk=risk, abstain=False), stays


def _specification(threshold: float | str | None) -> Specification:
    """The paper's ceilings. No committee stands behind this, so it is not validated, and its card is never written."""
    return Specification.model_construct(
        use_case="The paper's experiment.",
        fairness_rationale="",
        sunset_condition="",
        monitoring_frequency="",
        fairness_criterion="calibration",
        acceptable_fnr=0.15,
        acceptable_fpr=0.25,
        stakeholders_represented=[],
        stakeholders_not_represented=[],
        validity_horizon=date.max,
        groups=["sex"],
        threshold=threshold,
    )
