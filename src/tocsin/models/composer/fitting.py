"""Fitting the network with JAX and Optax. Only training imports this module."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from tocsin.arrays import Flags, Floats
from tocsin.models.composer.design import Design
from tocsin.models.composer.inputs import INPUTS, WEIGHTED
from tocsin.models.composer.network import Array, Layer, Network, relu

# At the paper's learning rate the weights jitter, so the network that is kept is their running average.
_AVERAGE = optax.ema(0.99)
_ADAM = optax.scale_by_adam()

_PATIENCE_EPOCHS = 6
_MIN_STEPS_AN_EPOCH = 40


@dataclass(frozen=True)
class Hours:
    """A row for each hour."""

    inputs: Floats
    ages: Floats
    septic: Flags

    def __getitem__(self, rows: Flags) -> Hours:
        return Hours(self.inputs[rows], self.ages[rows], self.septic[rows])


class Fitted(NamedTuple):
    network: Network
    epochs: int
    loss: float


class _Trainee(NamedTuple):
    network: Network
    domain_classifier: tuple[Layer, Layer]


class _Rates(NamedTuple):
    """The settings that can change without compiling the step again."""

    learning_rate: float
    l1: float
    l2: float
    input_noise: float
    domain_penalty: float


def fit_until_worse(hours: Hours, held_out: Hours, design: Design, target: Hours | None, seed: int) -> Fitted:
    """The network of the epoch that did best on the held-out hours."""
    best = None
    for epoch, network in enumerate(islice(_epochs(hours, design, target, seed), design.max_epochs), 1):
        loss = balanced_loss(network, held_out)
        if best is None or loss < best.loss:
            best = Fitted(network, epoch, loss)
        if epoch >= best.epochs + _PATIENCE_EPOCHS:
            break
    assert best is not None
    return best


def fit_for(epochs: int, hours: Hours, design: Design, target: Hours | None, seed: int) -> Network:
    return next(islice(_epochs(hours, design, target, seed), epochs - 1, None))


def balanced_loss(network: Network, hours: Hours) -> float:
    """Cross-entropy, with the two classes counting equally as they do in a batch."""
    margins = network.margins(network.encode(network.weigh(hours.inputs, hours.ages)))
    losses = np.logaddexp(0, np.where(hours.septic, -margins, margins))
    return float(np.mean([losses[rows].mean() for rows in (hours.septic, ~hours.septic) if rows.any()]))


def _epochs(hours: Hours, design: Design, target: Hours | None, seed: int) -> Iterator[Network]:
    """The network after each epoch. An epoch draws as many non-septic hours as there are."""
    random = np.random.default_rng(seed)
    septic, others = np.flatnonzero(hours.septic), np.flatnonzero(~hours.septic)
    # A small cohort gets smaller batches. A power of two keeps the folds to one size, and so to one compilation.
    half = min(design.batch_hours // 2, 2 ** int(np.ceil(np.log2(max(len(others) / _MIN_STEPS_AN_EPOCH, 64)))))
    rows = (3 if target else 2) * half
    # Drawing normal numbers takes longer than a step, so each step takes a window of these.
    noise = random.standard_normal((2 * rows, INPUTS), np.float32)

    trainee = _untrained(design, random)
    state = trainee, _ADAM.init(trainee), _AVERAGE.init(trainee.network)
    rates = _Rates(*(getattr(design, name) for name in _Rates._fields))
    while True:
        for _ in range(max(len(others) // half, _MIN_STEPS_AN_EPOCH)):
            drawn = [(hours, np.concatenate([random.choice(septic, half), random.choice(others, half)]))]
            if target:
                drawn.append((target, random.integers(len(target.inputs), size=half)))
            inputs = np.concatenate([source.inputs.take(chosen, axis=0) for source, chosen in drawn])
            ages = np.concatenate([source.ages.take(chosen, axis=0) for source, chosen in drawn])
            state, average = _step(state, inputs, ages, noise[random.integers(rows) :][:rows], rates, half)
        yield jax.tree.map(np.array, average)


def _untrained(design: Design, random: np.random.Generator) -> _Trainee:
    def layer(inputs: int, units: int) -> Layer:
        weights = random.normal(0, np.sqrt(2 / (inputs + units)), (inputs, units))
        return Layer(jnp.asarray(weights, jnp.float32), jnp.zeros(units))

    network = Network(
        # At 0 its gradient is 0 too, so without weighting it stays there.
        alpha=jnp.full(WEIGHTED, design.weighting, jnp.float32),
        encoder=layer(INPUTS, design.encoder_units),
        predictor=layer(design.encoder_units, design.predictor_units),
        output=layer(design.predictor_units, 1),
    )
    return _Trainee(network, (layer(design.encoder_units, design.domain_units), layer(design.domain_units, 1)))


@partial(jax.jit, static_argnames="half")
def _step(state: Any, inputs: Array, ages: Array, noise: Array, rates: _Rates, half: int) -> tuple[Any, Network]:
    trainee, adam, averaging = state
    gradient = jax.grad(_loss)(trainee, inputs * (1 + rates.input_noise * noise), ages, rates, half)
    direction, adam = _ADAM.update(gradient, adam)
    trainee = jax.tree.map(lambda weights, step: weights - rates.learning_rate * step, trainee, direction)
    average, averaging = _AVERAGE.update(trainee.network, averaging)
    return (trainee, adam, averaging), average


def _loss(trainee: _Trainee, inputs: Array, ages: Array, rates: _Rates, half: int) -> Array:
    """The batch is `half` septic hours, as many non-septic ones, and as many of the target's if there is one."""
    network, is_first_half = trainee.network, jnp.arange(2 * half) < half
    encoded = network.encode(network.weigh(inputs, ages))
    loss = optax.sigmoid_binary_cross_entropy(network.margins(encoded[: 2 * half]), is_first_half).mean()
    loss += _penalty(network[1:], rates.l1, rates.l2)
    if len(inputs) > 2 * half:
        # The target's hours are nearly all non-septic, so they are set against the source's non-septic ones.
        hidden, output = trainee.domain_classifier
        guesses = output(relu(hidden(_reverse_gradient(encoded[half:]))))[:, 0]
        loss += optax.sigmoid_binary_cross_entropy(guesses, is_first_half).mean()
        loss += _penalty(trainee.domain_classifier, rates.domain_penalty, rates.domain_penalty)
    return loss


def _penalty(layers: tuple[Layer, ...], l1: float, l2: float) -> Array:
    return sum(l1 * jnp.abs(layer.weights).sum() + l2 / 2 * jnp.square(layer.weights).sum() for layer in layers)


def _reverse_gradient(values: Array) -> Array:
    """The same values, but what helps the domain classifier pushes the encoder the other way."""
    return 2 * jax.lax.stop_gradient(values) - values
