"""From a model's raw margin to the probability that the label is 1."""

from dataclasses import dataclass

import numpy as np

from tocsin.arrays import Flags, Floats
from tocsin.errors import InputError


@dataclass(frozen=True)
class Calibration:
    """A logistic curve. Unlike a stepped one, it keeps the order of the hours and makes no ties."""

    slope: float
    intercept: float

    def risk(self, margins: Floats) -> Floats:
        # The last digits of exp can differ between processors and between positions in an array.
        return np.asarray(1 / (1 + np.exp(-(self.slope * margins + self.intercept)))).round(10)

    def margin(self, risk: float) -> float:
        return float((np.log(risk / (1 - risk)) - self.intercept) / self.slope)


def fit_calibration(margins: Floats, labels: Flags) -> Calibration:
    """Fit on unweighted, unsampled hours of patients whom the margins' model never saw."""
    from sklearn.linear_model import LogisticRegression

    fitted = LogisticRegression(tol=1e-8).fit(margins[:, None], labels)
    slope = float(fitted.coef_[0, 0])
    if slope <= 0:
        raise InputError(
            "The model does no better than chance on patients it has not seen, so nothing was saved. "
            "Check the labels, or train on more stays."
        )
    return Calibration(slope, float(fitted.intercept_[0]))
