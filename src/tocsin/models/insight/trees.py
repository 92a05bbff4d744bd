"""Growing InSight's trees."""

import numpy as np

from tocsin.arrays import Flags, Floats
from tocsin.models.eligibility import SIX_VITALS
from tocsin.models.forest import Forest, parse_forest
from tocsin.models.insight.features import PARTS, ROW

MAX_SPLITS = 6
MAX_TREES = 1000

# The paper gives only those two limits.
_SETTINGS = {
    "objective": "binary",
    "num_leaves": MAX_SPLITS + 1,
    "learning_rate": 0.05,
    "feature_fraction": 0.3,
    "lambda_l2": 50,
    "max_bin": 127,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_PATIENCE_TREES = 60

# Trees that never met a missing sign take it for 0, which is no temperature and no pulse.
_BLANKED_SHARE = 0.05

Examples = tuple[Floats, Flags]  # A row of features for each hour, and whether it is positive.


def grow_trees(
    examples: Examples,
    seed: int,
    weights: Floats | None = None,
    trees: int = MAX_TREES,
    held_out: Examples | None = None,
) -> str:
    """LightGBM's text. Given hours that are `held_out`, it keeps only as many trees as help there."""
    import lightgbm

    data = lightgbm.Dataset(_with_blanks(examples[0], seed), examples[1], weight=weights, feature_name=list(ROW))
    settings = _SETTINGS | {"seed": seed, "min_data_in_leaf": int(np.clip(len(examples[1]) // 500, 10, 200))}
    if held_out is None:
        return lightgbm.train(settings, data, trees).model_to_string()
    stop = lightgbm.early_stopping(_PATIENCE_TREES, verbose=False)
    return lightgbm.train(settings, data, trees, [data.create_valid(*held_out)], callbacks=[stop]).model_to_string()


def _with_blanks(features: Floats, seed: int) -> Floats:
    is_blanked = np.random.default_rng(seed).random((len(features), len(SIX_VITALS))) < _BLANKED_SHARE
    return np.where(is_blanked.repeat(len(PARTS), axis=1), np.nan, features)


def as_forest(text: str) -> Forest:
    return parse_forest(text, ROW)
