"""How far the definitions of sepsis agree on one cohort."""

from dataclasses import dataclass
from itertools import combinations

import polars as pl

from tocsin.clinical.sepsis.definition import Definition
from tocsin.clinical.sepsis.labelling import label_by_each
from tocsin.cohort import Cohort
from tocsin.errors import InputError

_SEPTIC, _OTHER = pl.col("septic"), pl.col("septic_right")


@dataclass(frozen=True)
class DefinitionsStudy:
    labels: pl.DataFrame  # definition, stay_id, septic, onset
    counts: pl.DataFrame  # definition, labelled, septic, present_on_admission
    # first, second, and among the stays that both can label: stays, both, only_first, only_second, jaccard, kappa,
    # and median_onset_gap_hours, the second's onset less the first's.
    pairs: pl.DataFrame
    not_possible: dict[str, str]


def compare_definitions(cohort: Cohort, definitions: list[Definition]) -> DefinitionsStudy:
    found = dict(zip((each.name for each in definitions), label_by_each(cohort, definitions), strict=True))
    tables = {name: labels for name, labels in found.items() if isinstance(labels, pl.DataFrame)}
    refusals = {name: str(why) for name, why in found.items() if name not in tables}
    if len(tables) < 2:
        raise InputError(f"It takes two definitions to compare. {next(iter(refusals.values()), '')}".strip())
    labels = pl.concat(
        table.select(pl.lit(name).alias("definition"), "stay_id", "septic", "onset", "present_on_admission")
        for name, table in tables.items()
    )
    counts = labels.group_by("definition", maintain_order=True).agg(
        _SEPTIC.count().alias("labelled"), _SEPTIC.sum(), (pl.col("present_on_admission") & _SEPTIC).sum()
    )
    pairs = pl.concat(_pair(first, second, tables) for first, second in combinations(tables, 2))
    return DefinitionsStudy(cohort.with_zone(labels), counts, pairs, refusals)


def _pair(first: str, second: str, tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    stays = tables[first].join(tables[second], on="stay_id").drop_nulls(["septic", "septic_right"])
    by_chance = _SEPTIC.mean() * _OTHER.mean() + (~_SEPTIC).mean() * (~_OTHER).mean()
    return stays.select(
        first=pl.lit(first),
        second=pl.lit(second),
        stays=pl.len(),
        both=(_SEPTIC & _OTHER).sum(),
        only_first=(_SEPTIC & ~_OTHER).sum(),
        only_second=(~_SEPTIC & _OTHER).sum(),
        jaccard=(_SEPTIC & _OTHER).sum() / (_SEPTIC | _OTHER).sum(),
        kappa=((_SEPTIC == _OTHER).mean() - by_chance) / (1 - by_chance),
        median_onset_gap_hours=(pl.col("onset_right") - pl.col("onset")).dt.total_seconds().median() / 3600,
    ).fill_nan(None)
