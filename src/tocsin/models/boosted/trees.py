"""Growing a forest with LightGBM."""

import numpy as np

from tocsin.arrays import Flags
from tocsin.models.boosted.features import FEATURES, ROW
from tocsin.models.boosted.presets import Preset
from tocsin.models.development import Sample

# A few thousand onsets are little to learn from, so nearly every setting is there to hold the trees back.
_SETTINGS = {
    "objective": "cross_entropy",
    "num_leaves": 24,
    "extra_trees": True,
    "feature_fraction": 0.25,
    "bagging_fraction": 0.7,
    "bagging_freq": 1,
    "lambda_l2": 50,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


def grow_trees(sample: Sample, rows: Flags, preset: Preset, seed: int, start: str | None = None) -> str:
    """LightGBM's text for a forest grown on these rows, on top of the one in `start`."""
    import lightgbm

    features = [feature for feature in FEATURES if preset.for_utility or feature.aspect != "record"]
    earlier = lightgbm.Booster(model_str=start) if start else None
    if earlier:
        features = [FEATURES[ROW[name]] for name in earlier.feature_name()]
    hours = sample.hours.filter(rows)
    data = lightgbm.Dataset(
        sample.features[np.ix_(rows, np.array([ROW[feature.name] for feature in features]))],
        label=hours["goal"].to_numpy(),
        weight=hours["weight"].to_numpy(),
        feature_name=[feature.name for feature in features],
    )
    settings = _SETTINGS | {
        "learning_rate": preset.learning_rate,
        "min_data_in_leaf": min(max(hours.height // 500, 20), 200),
        "monotone_constraints": [feature.direction for feature in features],
        "seed": seed,
    }
    return lightgbm.train(settings, data, preset.rounds, init_model=earlier).model_to_string()
