"""The stays that have no score at all. A table may be of a sample, but it may also leave out what the score missed."""

from typing import NamedTuple

import polars as pl

from tocsin.evaluation.reading.notes import Caution
from tocsin.evaluation.reading.reference import Reference

_SIGNIFICANCE = 0.05


class Unscored(NamedTuple):
    stays: int
    hides_sepsis: bool
    caution: Caution


def count_unscored(reference: Reference, scored: pl.Series) -> Unscored:
    everyone = reference.everyone["septic"]
    unscored = everyone.filter(~reference.everyone["stay_id"].is_in(scored.unique().implode()))
    hides_sepsis = False
    if septic := int(unscored.sum()):
        from scipy.stats import hypergeom

        hides_sepsis = bool(
            hypergeom.sf(septic - 1, everyone.count(), everyone.sum(), unscored.count()) < _SIGNIFICANCE
        )
    text = f"{len(unscored):,} stays have no score at all, and are left out."
    if unscored.count():
        text += f" {septic:,} of them are septic"
        text += ", which is more than their share, so the figures may flatter the score." if hides_sepsis else "."
    return Unscored(len(unscored), hides_sepsis, Caution(text))
