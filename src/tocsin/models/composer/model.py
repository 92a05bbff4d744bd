"""COMPOSER, and the plain network that its paper compares it with. Scoring needs only NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import polars as pl
import safetensors.numpy

from tocsin.arrays import Flags, Floats, Integers
from tocsin.cohort.grid import Grid
from tocsin.dictionary import VARIABLES
from tocsin.models.composer.gate import Gate, TrustSet
from tocsin.models.composer.inputs import AGES, COVARIATES, MEASURED, SLOPES, VALUES, chart_inputs, missingness
from tocsin.models.composer.network import Layer, Network
from tocsin.models.composer.scaling import Scaling
from tocsin.models.contract import Prediction
from tocsin.models.facts import Facts
from tocsin.models.findings import Findings
from tocsin.models.trained import TrainedModel

# By whether risk is over the threshold, and then whether more is missing than in most training hours.
ADVICE = {
    (False, False): "unfamiliar pattern, low risk, data complete: check the latest values for errors, "
    "and go by your own judgement",
    (False, True): "unfamiliar pattern, low risk, much data missing: do not rely on the low risk; "
    "take a set of observations",
    (True, False): "unfamiliar pattern, high risk, data complete: see the patient, check the latest values for errors, "
    "and consider causes besides sepsis",
    (True, True): "unfamiliar pattern, high risk, much data missing: see the patient, take a set of observations, "
    "and consider a lactate and a blood count",
}

_WEIGHTS = "network.safetensors"
_FINDINGS = Findings([VARIABLES[name] for name in MEASURED])
_BLOCK_HOURS = 1024  # A block's layers stay in the processor's cache.


class Scorer(NamedTuple):
    """All between the chart's inputs, a column for each hour, and the margin."""

    scaling: Scaling
    network: Network
    gate: Gate | None

    def weighted(self, inputs: Floats) -> Floats:
        # In 64 bits, so that where an hour sits in a matrix product cannot show in its risk.
        return np.asarray(self.network.weigh(self.scaling.apply(inputs).T, inputs[AGES].T), np.float64)

    def assess(self, inputs: Floats) -> tuple[Floats, Flags]:
        """Each hour's margin, and whether the gate turns it away."""
        margins, rejected = np.empty(inputs.shape[1]), np.zeros(inputs.shape[1], np.bool_)
        for first in range(0, len(margins), _BLOCK_HOURS):
            block = slice(first, first + _BLOCK_HOURS)
            encoded = self.network.encode(self.weighted(np.ascontiguousarray(inputs[:, block])))
            margins[block] = self.network.margins(encoded)
            if self.gate:
                rejected[block] = ~self.gate.accepts(encoded)
        return margins, rejected


@dataclass(frozen=True)
class ComposerModel(TrainedModel):
    scorer: Scorer
    usual_missingness: float  # The median training hour's.

    @property
    def kind(self) -> str:
        return "composer" if self.scorer.gate or self.scorer.network.alpha.any() else "ffnn"

    @property
    def feature_names(self) -> list[str]:
        """Without the inputs that never varied in training, which have no say."""
        names = [*(f"{name}.{part}" for part in ("value", "slope", "mean") for name in MEASURED), *COVARIATES]
        return list(compress(names, np.abs(self.scorer.scaling.scaled).max(axis=1) > 0))

    def inputs(self, grid: Grid) -> Floats:
        return chart_inputs(grid, elapsed_time=COVARIATES[-1] in self.feature_names)

    def relevance(self, inputs: Floats) -> Floats:
        """How far each of MEASURED and COVARIATES, in rows, moves each hour's log odds."""
        return self.facts.calibration.slope * self.scorer.network.relevance(self.scorer.weighted(inputs)).T

    def predict(self, grid: Grid) -> Prediction:
        inputs = self.inputs(grid)
        margins, rejected = self.scorer.assess(inputs)
        risk = self.facts.calibration.risk(margins)
        kinds = 2 * self.policy.is_over(grid, risk) + (missingness(inputs) > self.usual_missingness)
        doubt = pl.Series([*ADVICE.values(), None]).gather(np.where(rejected, kinds, len(ADVICE)))

        def reasons(rows: Integers) -> list[str]:
            chosen = inputs.take(rows, axis=1)
            return _FINDINGS.by_relevance(self.relevance(chosen)[VALUES], chosen[VALUES], chosen[SLOPES], chosen[AGES])

        return Prediction(risk, reasons, doubt=doubt)

    def files(self) -> dict[str, bytes]:
        scaling, network, gate = self.scorer
        tensors = {f"scaling.{name}": table for name, table in scaling._asdict().items()}
        tensors |= {"alpha": network.alpha, "usual_missingness": np.array([self.usual_missingness])}
        for name in Network._fields[1:]:
            tensors |= {f"{name}.{part}": values for part, values in getattr(network, name)._asdict().items()}
        if gate:
            tensors |= {"trust.septic": gate.septic.members, "trust.non_septic": gate.non_septic.members}
        return {_WEIGHTS: safetensors.numpy.save({name: np.ascontiguousarray(each) for name, each in tensors.items()})}

    @classmethod
    def from_files(cls, facts: Facts, trained_on: pl.Series, read: Callable[[str], bytes]) -> Self:
        tensors = safetensors.numpy.load(read(_WEIGHTS))
        scaling = Scaling(*(tensors[f"scaling.{name}"] for name in Scaling._fields))
        layers = (Layer(*(tensors[f"{name}.{part}"] for part in Layer._fields)) for name in Network._fields[1:])
        trust = [TrustSet(tensors[name]) for name in ("trust.septic", "trust.non_septic") if name in tensors]
        scorer = Scorer(scaling, Network(tensors["alpha"], *layers), Gate(*trust) if trust else None)
        return cls(facts, trained_on, scorer, float(tensors["usual_missingness"][0]))
