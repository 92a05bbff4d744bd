"""Two scores' headline figures on the same hours, and their differences on the same resamples of patients."""

from tocsin.evaluation.figures import Score
from tocsin.evaluation.resampling import Row, difference, estimates, point


def differences(first: Score, second: Score, seed: int) -> dict[str, Row]:
    """For each figure that both have: `first`, `second`, and `difference` with its interval."""
    patients, ours, theirs = first.patients, first.headline, second.headline
    shared = [name for name in ("early_burden", "early_auroc", "burden", "auroc") if name in ours and name in theirs]
    found = estimates({name: difference(ours[name], theirs[name]) for name in shared}, patients, seed)
    return {
        name: {"first": point(ours[name], patients), "second": point(theirs[name], patients)}
        | {f"difference{end}": found[name + end] for end in ("", "_low", "_high")}
        for name in shared
    }
