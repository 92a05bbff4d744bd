"""Bayesian search over the network's settings, judged on a fold of the training patients."""

from collections.abc import Callable
from dataclasses import replace

import optuna

from tocsin.models.composer.design import Design
from tocsin.progress import track

_SEARCHED = {
    "encoder_units": optuna.distributions.IntDistribution(16, 96, step=8),
    "predictor_units": optuna.distributions.IntDistribution(10, 50, step=5),
    "learning_rate": optuna.distributions.FloatDistribution(1e-3, 3e-2, log=True),
    "l1": optuna.distributions.FloatDistribution(1e-5, 1e-2, log=True),
    "l2": optuna.distributions.FloatDistribution(1e-5, 1e-2, log=True),
    "batch_hours": optuna.distributions.CategoricalDistribution([2_500, 5_000, 10_000]),
    "input_noise": optuna.distributions.FloatDistribution(0, 1.5),
}


def search_design(loss_of: Callable[[Design], float], start: Design, trials: int, seed: int) -> Design:
    """The first trial is `start`, so the result is never worse on that fold."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed, n_startup_trials=5))
    study.enqueue_trial({name: getattr(start, name) for name in _SEARCHED})
    for _ in track(range(trials), "Searching", trials):
        trial = study.ask(_SEARCHED)
        study.tell(trial, loss_of(replace(start, **trial.params)))
    return replace(start, **study.best_params)
