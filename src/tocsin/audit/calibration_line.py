"""Calibration slope and intercept, with standard errors that allow for a patient having many rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tocsin.arrays import Flags, Floats, Integers
from tocsin.evaluation.batches import slices

_NEAREST_TO_CERTAIN = 1e-6
_MAX_STEPS = 50
_ROUGH_ROWS = 20_000


class Coefficient(NamedTuple):
    value: float
    standard_error: float


def calibration_line(risk: Floats, label: Flags, patient: Integers) -> dict[str, Coefficient | str]:
    """Each coefficient, or why there is none. The intercept is fitted with the slope held at 1."""
    if label.all() or not label.any():
        return dict.fromkeys(["intercept", "slope"], "it needs cases with and without sepsis")
    log_odds = np.empty(len(risk))
    for rows in slices(len(risk)):
        clipped = risk[rows].clip(_NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)
        log_odds[rows] = np.log(clipped / (1 - clipped))
    overlap = _overlap(log_odds, label)
    return {
        "intercept": _coefficient(log_odds, label, patient, has_slope=False),
        "slope": _coefficient(log_odds, label, patient, has_slope=True)
        if overlap
        else "the scores of cases with and without sepsis do not overlap",
    }


def _overlap(log_odds: Floats, label: Flags) -> bool:
    return all(
        log_odds.min(where=kind, initial=np.inf) < log_odds.max(where=~kind, initial=-np.inf)
        for kind in (label, ~label)
    )


def _coefficient(log_odds: Floats, label: Flags, patient: Integers, has_slope: bool) -> Coefficient | str:
    """The last one of a logistic regression, with its sandwich error."""
    is_present = np.zeros(patient.max() + 1, np.bool_)
    is_present[patient] = True
    if (patients := np.count_nonzero(is_present)) <= 1 + has_slope:
        return "there are too few patients"
    if (fit := _fit(log_odds, label, has_slope)) is None:
        return "the fit did not settle"
    coefficients, covariance = fit
    influence = np.zeros(len(is_present))
    for rows, terms, fitted in _fitted(coefficients, log_odds):
        np.add.at(influence, patient[rows], covariance[-1] @ terms * (label[rows] - fitted))
    return Coefficient(coefficients[-1], np.sqrt((influence**2).sum() * patients / (patients - 1)))


def _fit(log_odds: Floats, label: Flags, has_slope: bool) -> tuple[Floats, Floats] | None:
    """The coefficients and their covariance, by Newton's method."""
    # A fit to some of the rows saves most of the steps over all of them.
    some = log_odds[::16], label[::16]
    if len(label) > _ROUGH_ROWS and _overlap(*some) and (rough := _fit(*some, has_slope)):
        coefficients = rough[0]
    else:
        base = np.log(label.mean() / (1 - label.mean()))
        coefficients = np.array([base, 0] if has_slope else [base - log_odds.mean()])
    for _ in range(_MAX_STEPS):
        gradient, information = np.zeros(len(coefficients)), np.zeros((len(coefficients), len(coefficients)))
        for rows, terms, fitted in _fitted(coefficients, log_odds):
            gradient += terms @ (label[rows] - fitted)
            information += np.einsum("tr,ur->tu", terms * (fitted * (1 - fitted)), terms)
        covariance = np.linalg.pinv(information)
        step = covariance @ gradient
        if np.abs(step).max() < 1e-7:
            return coefficients, covariance
        # A full step can overshoot where the risks are far from the truth.
        coefficients += step / max(1, np.abs(step).max() / 2)
    return None


def _fitted(coefficients: Floats, log_odds: Floats) -> Iterator[tuple[slice, Floats, Floats]]:
    """Some rows at a time, with their terms and fitted risks. With one coefficient, the slope is 1."""
    intercept, slope, *_ = *coefficients, 1
    for rows in slices(len(log_odds)):
        terms = np.ones((len(coefficients), len(log_odds[rows])))
        terms[1:] = log_odds[rows]
        yield rows, terms, 1 / (1 + np.exp(-(intercept + slope * log_odds[rows]).clip(-700)))
