"""Calibration slope and intercept, with standard errors that allow for a patient having many rows."""

from typing import NamedTuple

import numpy as np

from tocsin.arrays import Flags, Floats, Integers

_NEAREST_TO_CERTAIN = 1e-6
_MAX_STEPS = 50


class Coefficient(NamedTuple):
    value: float
    standard_error: float


def calibration_line(risk: Floats, label: Flags, patient: Integers) -> dict[str, Coefficient | str]:
    """Each coefficient, or why there is none. The intercept is fitted with the slope held at 1."""
    if label.all() or not label.any():
        return dict.fromkeys(["intercept", "slope"], "it needs cases with and without sepsis")
    risk = risk.clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)
    log_odds, ones = np.log(risk / (1 - risk)), np.ones(len(risk))
    septic, others = log_odds[label], log_odds[~label]
    overlap = septic.min() < others.max() and others.min() < septic.max()
    return {
        "intercept": _fit(ones[None], log_odds, label, patient),
        "slope": _fit(np.stack([ones, log_odds]), 0, label, patient)
        if overlap
        else "the scores of cases with and without sepsis do not overlap",
    }


def _fit(terms: Floats, offset: Floats | float, label: Flags, patient: Integers) -> Coefficient | str:
    """The last term's coefficient in a logistic regression, by Newton's method, with its sandwich error."""
    from scipy.special import expit

    patients = np.count_nonzero(np.bincount(patient))
    if patients <= len(terms):
        return "there are too few patients"
    coefficients = np.zeros(len(terms))
    coefficients[0] = np.log(label.mean() / (1 - label.mean())) - np.mean(offset)
    for _ in range(_MAX_STEPS):
        fitted = expit(np.einsum("t,tr->r", coefficients, terms) + offset)
        scores = terms * (label - fitted)
        covariance = np.linalg.pinv(np.einsum("tr,ur->tu", terms * (fitted * (1 - fitted)), terms))
        step = covariance @ scores.sum(axis=1)
        if np.abs(step).max() < 1e-7:
            influence = np.bincount(patient, np.einsum("t,tr->r", covariance[-1], scores))
            return Coefficient(coefficients[-1], np.sqrt((influence**2).sum() * patients / (patients - 1)))
        # A full step can overshoot where the risks are far from the truth.
        coefficients += step / max(1, np.abs(step).max() / 2)
    return "the fit did not settle"
