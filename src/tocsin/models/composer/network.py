"""The network's arithmetic. The same functions run on JAX arrays in training and on NumPy's in scoring."""

from typing import Any, NamedTuple

import numpy as np

from tocsin.arrays import Floats
from tocsin.models.composer.inputs import BASELINES, SLOPES, VALUES, WEIGHTED

Array = Any  # NumPy's or JAX's, with a row for each hour.


class Layer(NamedTuple):
    weights: Array
    bias: Array

    def __call__(self, inputs: Array) -> Array:
        return inputs @ self.weights + self.bias


class Network(NamedTuple):
    alpha: Array  # For each value and slope, how fast it fades with age. At 0 it never does.
    encoder: Layer
    predictor: Layer
    output: Layer

    def weigh(self, inputs: Array, ages: Array) -> Array:
        """The weighted input layer. 1 - tanh(z / 2) is the paper's 2 * (1 - sigmoid(z)), and cannot overflow."""
        xp = inputs.__array_namespace__()
        fading = 1 - xp.tanh(self.alpha**2 / 48 * xp.concat([ages, ages], axis=1))
        return xp.concat([inputs[:, :WEIGHTED] * fading, inputs[:, WEIGHTED:]], axis=1)

    def encode(self, weighted: Array) -> Array:
        return relu(self.encoder(weighted))

    def margins(self, encoded: Array) -> Array:
        return self.output(relu(self.predictor(encoded)))[:, 0]

    def relevance(self, weighted: Floats) -> Floats:
        """Gradient times input, in log odds: a column for each measured variable, and then for each covariate."""
        encoded = self.encode(weighted)
        to_predictor = (self.predictor(encoded) > 0) * self.output.weights.T
        to_encoder = (to_predictor @ self.predictor.weights.T) * (encoded > 0)
        each = (to_encoder @ self.encoder.weights.T) * weighted
        return np.hstack([each[:, VALUES] + each[:, SLOPES] + each[:, BASELINES], each[:, BASELINES.stop :]])


def relu(values: Array) -> Array:
    return values * (values > 0)
