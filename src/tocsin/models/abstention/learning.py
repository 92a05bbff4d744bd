"""Learning a check from a model's training stays. Their outcomes play no part."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from tocsin.arrays import Floats
from tocsin.cohort import Cohort, Shard
from tocsin.cohort.grid import build_grid
from tocsin.cohort.splits import draw
from tocsin.models.abstention.check import Check
from tocsin.models.abstention.examples import make_examples
from tocsin.models.abstention.judges import parse_judges
from tocsin.models.abstention.patterns import ROW, describe
from tocsin.models.abstention.signs import SIGNS, read_signs
from tocsin.models.abstention.spreads import TESTS, learn_spread

_MOST_STAYS, _MOST_WINDOWS, _FEWEST_STAYS = 14_000, 70_000, 100
_EVERY_HOURS = 6
_ADULT = 18

# The trees may doubt this share of the hours of stays that they never saw, and only where damage is the likelier.
_HELD_OUT_ONE_IN, _DOUBTED_SHARE, _LEAST_MARGIN = 4, 0.013, 0.5
_HALF_TRUSTED_STAYS = 1500  # A limit set by few stays is a loose one, so it is set further out.
_AT_ONE_SITE = 0.5  # So is one that has met only one hospital's habits of charting.
_ROUNDS = 240
_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.2,
    "num_leaves": 32,
    "min_data_in_leaf": 50,
    "lambda_l2": 10,
    "max_bin": 127,
    "feature_fraction": 0.6,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


class _Part(NamedTuple):
    windows: Floats
    hours: pl.DataFrame  # For each window: `stay_id`, `hour`, `site` and the stay's `draw`.
    results: dict[str, Floats]


def learn_check(cohorts: Sequence[Cohort], stays: pl.DataFrame, variables: Iterable[str], seed: int = 0) -> Check:
    """`stays` are those to learn from, and `variables` those that the model reads."""
    chosen = stays.sort(draw(stays["stay_id"], seed), "stay_id").head(_MOST_STAYS)["stay_id"].implode()

    def sample(shard: Shard) -> _Part:
        grid = build_grid(shard.with_stays(shard.stays.filter(pl.col("stay_id").is_in(chosen))))
        hours = grid.frame("site").with_columns(draw(grid.stays["stay_id"], seed + 1).gather(grid.stay_of_row))
        is_drawn = hours.select((pl.col("hour") + pl.col("draw") // 7) % _EVERY_HOURS == 0).to_series()
        cells = {name: grid.series(name) for name in TESTS}
        results = {name: each.median[each.starts[0] : each.starts[-1]].copy() for name, each in cells.items()}
        return _Part(read_signs(grid).windows[:, is_drawn.to_numpy()], hours.filter(is_drawn), results)

    parts = [part for cohort in cohorts for part in cohort.map(sample, "Learning what charts look like")]
    hours = pl.concat(part.hours for part in parts)
    # In one order, so that the check does not depend on how the stays were split into shards.
    order = hours.select(pl.arg_sort_by("draw", "stay_id", "hour")).to_series().to_numpy()[: 2 * _MOST_WINDOWS]
    windows, hours = np.concatenate([part.windows for part in parts], axis=1)[:, order], hours[order]

    # A sign that the training hospital does not chart is not one that the model can miss.
    uncharted = {name for name, own in zip(SIGNS, windows, strict=True) if np.isnan(own).all(axis=1).mean() > 0.5}
    read = tuple(name for name in (*SIGNS, *TESTS) if name in set(variables) - (uncharted - {"map", "dbp"}))
    windows[[name not in read for name in SIGNS]] = np.nan
    spreads = {name: learn_spread(name, np.concatenate([part.results[name] for part in parts])) for name in TESTS}
    trees, damaged_from = _grow(windows, hours, seed)
    youngest = stays["age"].quantile(0.02, "lower")
    return Check(
        variables=read,
        youngest=_ADULT if youngest is None else min(_ADULT, int(youngest)),
        spreads={name: found for name, found in spreads.items() if found and name in read},
        trees=trees,
        damaged_from=damaged_from,
    )


def _grow(windows: Floats, hours: pl.DataFrame, seed: int) -> tuple[str | None, float]:
    import lightgbm

    as_charted, is_enough = describe(windows, np.ones(hours.height, np.bool_))
    stays = hours.filter(is_enough)["stay_id"].n_unique()
    if stays < _FEWEST_STAYS:
        return None, _LEAST_MARGIN
    is_held_out = hours["stay_id"].rle_id().to_numpy() % _HELD_OUT_ONE_IN == 0
    learned_from = windows[:, is_enough & ~is_held_out][:, :_MOST_WINDOWS]
    examples, has_age, is_damaged = make_examples(learned_from, np.random.default_rng(seed))
    features, is_usable = describe(examples, has_age)
    table = lightgbm.Dataset(features.T[is_usable], is_damaged[is_usable], feature_name=list(ROW))
    trees = lightgbm.train(_SETTINGS | {"seed": seed}, table, _ROUNDS).model_to_string()
    margins = parse_judges(trees).margins(as_charted, is_enough & is_held_out)[is_enough & is_held_out]
    trust = min(stays / (stays + _HALF_TRUSTED_STAYS), _AT_ONE_SITE if hours["site"].n_unique() == 1 else 1)
    share = _DOUBTED_SHARE * trust
    return trees, max(float(np.quantile(margins, 1 - share)), _LEAST_MARGIN)
