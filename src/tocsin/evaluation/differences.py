"""Two scores' headline figures on the same hours, and their differences on the same resamples of patients."""

import polars as pl

from tocsin.evaluation.figures import headline_figures
from tocsin.evaluation.resampling import Row, difference, estimates, point


def differences(first: pl.DataFrame, second: pl.DataFrame, seed: int) -> dict[str, Row]:
    """For each figure that both have: `first`, `second`, and `difference` with its interval."""
    patients = first["patient"].n_unique()
    ours, theirs = headline_figures(first, patients), headline_figures(second, patients)
    shared = [name for name in ("early_burden", "early_auroc", "burden", "auroc") if name in ours and name in theirs]
    found = estimates({name: difference(ours[name], theirs[name]) for name in shared}, patients, seed)
    return {
        name: {"first": point(ours[name], patients), "second": point(theirs[name], patients)}
        | {f"difference{end}": found[name + end] for end in ("", "_low", "_high")}
        for name in shared
    }
