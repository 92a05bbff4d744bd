"""A network and its gate without each fold, and then on all the hours for as long as the folds found best."""

from dataclasses import asdict
from typing import Any

import numpy as np

from tocsin.arrays import Flags, Floats
from tocsin.models.composer.design import Design
from tocsin.models.composer.fitting import Hours, fit_for, fit_until_worse
from tocsin.models.composer.inputs import AGES, missingness
from tocsin.models.composer.model import Scorer
from tocsin.models.composer.network import Network
from tocsin.models.composer.scaling import Scaling, fit_scaling
from tocsin.models.composer.trust import CutOffs, choose_gate
from tocsin.models.development import FOLDS, Sample
from tocsin.models.recipe import Recipe
from tocsin.progress import track


def fit_scorers(
    sample: Sample, one_in: int, target_inputs: Floats | None, design: Design, recipe: Recipe
) -> tuple[list[Scorer], Scorer, dict[str, Any]]:
    """The folds' scorers, the final one, and what was chosen on the way."""
    inputs, folds, seed = np.ascontiguousarray(sample.features.T), sample.hours["fold"].to_numpy(), recipe.seed
    scaling, missing = fit_scaling(inputs), missingness(inputs)
    hours = _as_hours(inputs, scaling, sample.hours["target"].to_numpy())
    target = (
        None if target_inputs is None else _as_hours(target_inputs, scaling, np.zeros(target_inputs.shape[1], bool))
    )

    if recipe.search_trials:
        from tocsin.models.composer.search import search_design

        rest, held_out = hours[folds != 0], hours[folds == 0]
        design = search_design(
            lambda tried: fit_until_worse(rest, held_out, tried, target, seed).loss, design, recipe.search_trials, seed
        )

    def with_gate(network: Network, rows: Flags) -> tuple[Scorer, dict[str, CutOffs]]:
        if not design.gate:
            return Scorer(scaling, network, None), {}
        encoded = network.encode(network.weigh(hours.inputs, hours.ages))[rows]
        gate, cut_offs = choose_gate(encoded, network.margins(encoded), missing[rows], hours.septic[rows], one_in, seed)
        return Scorer(scaling, network, gate), cut_offs

    fitted = [
        fit_until_worse(hours[folds != fold], hours[folds == fold], design, target, seed)
        for fold in track(range(FOLDS), "Fitting networks", FOLDS)
    ]
    epochs = int(np.median([each.epochs for each in fitted]))
    scorer, cut_offs = with_gate(fit_for(epochs, hours, design, target, seed), np.ones(len(folds), np.bool_))
    details = {
        "design": asdict(design),
        "epochs": epochs,
        "trust_set_cut_offs": {name: each._asdict() for name, each in cut_offs.items()},
        "target_hours": 0 if target is None else len(target.inputs),
    }
    return [with_gate(each.network, folds != fold)[0] for fold, each in enumerate(fitted)], scorer, details


def _as_hours(inputs: Floats, scaling: Scaling, septic: Flags) -> Hours:
    return Hours(np.ascontiguousarray(scaling.apply(inputs).T), np.ascontiguousarray(inputs[AGES].T), septic)
