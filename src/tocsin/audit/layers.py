"""Running the five layers from one set of resamples."""

from dataclasses import dataclass
from datetime import date
from itertools import combinations

import polars as pl

from tocsin.audit.calibration import calibration
from tocsin.audit.card import Layers
from tocsin.audit.cases import Cases
from tocsin.audit.ceilings import Checks, check_ceilings
from tocsin.audit.discrimination import discrimination
from tocsin.audit.fairness import fairness
from tocsin.audit.groups import EVERYONE, Grouping, by_columns, by_period, by_site, crossed, everyone
from tocsin.audit.intersections import intersections
from tocsin.audit.measures import Measured, measure
from tocsin.audit.periods import periods
from tocsin.audit.specification import Specification
from tocsin.audit.spurious import SpuriousIndex, spurious_index

_ALL_FIGURES = ("auroc", "ece", "ece_equal_count", "abstention")


@dataclass(frozen=True)
class Divisions:
    """The ways in which the stays are divided. Text is the reason why they cannot be."""

    overall: Grouping
    groups: list[Grouping]
    absent: dict[str, str]
    sites: Grouping | str
    periods: Grouping | str

    @property
    def bound(self) -> list[Grouping]:
        """Those that the ceilings bind. With no groups, a breach by all the stays together is still a breach."""
        return self.groups or [self.overall]


def divide(stays: pl.DataFrame, spec: Specification, today: date) -> Divisions:
    groups, lacking = by_columns(stays, spec.groups)
    absent = dict.fromkeys(lacking, "the data has no such column, or it is empty")
    if not groups and not absent:
        absent["groups"] = "the data has no column of groups, such as sex or age"
    return Divisions(everyone(stays), groups, absent, by_site(stays), by_period(stays, today))


def run_layers(
    cases: Cases, alerts: pl.Expr, by: Divisions, spec: Specification, features: pl.DataFrame | None, seed: int
) -> tuple[Layers, Checks, list[Measured]]:
    """The layers, the ceilings' checks, and the measures of the groups that the ceilings bind."""
    crossable = by.groups if isinstance(by.periods, str) else [*by.groups, by.periods]
    crossings = [crossed(first, second) for first, second in combinations(crossable, 2)]
    wanted = [
        *((each, ("auroc", "ece")) for each in [by.sites] if isinstance(each, Grouping)),
        *((each, ("auroc",)) for each in [by.periods] if isinstance(each, Grouping)),
        *((each, _ALL_FIGURES) for each in (by.overall, *by.groups)),
        *((each.grouping, ()) for each in crossings),
    ]
    # Site may also be one of the groups, whose entry comes later and asks for more.
    measured = measure(cases, alerts, list({each.column: (each, figures) for each, figures in wanted}.values()), seed)

    def measures_of(grouping: Grouping | str) -> Measured | str:
        return grouping if isinstance(grouping, str) else measured[grouping.column]

    overall, groups = measured[EVERYONE], [measured[each.column] for each in by.groups]
    bound = [measured[each.column] for each in by.bound]
    checks = check_ceilings(bound, spec.ceilings, by.absent)
    layers = Layers(
        layer_1_discriminative=discrimination(
            overall, groups, measures_of(by.sites), _index(cases, by.sites, features)
        ),
        layer_2_calibration=calibration(cases, overall, groups, "ece" in spec.ceilings),
        layer_3_group_fairness=fairness(overall, groups, spec, checks),
        layer_4_intersectional=intersections(
            [each.column for each in crossable],
            [(each, measured[each.grouping.column]) for each in crossings],
            spec.ceilings,
        ),
        layer_5_temporal=periods(measures_of(by.periods), cases.stays),
    )
    return layers, checks, bound


def _index(cases: Cases, sites: Grouping | str, features: pl.DataFrame | None) -> SpuriousIndex | str:
    if isinstance(sites, str):
        return sites
    if features is None:
        return "it needs the measurements behind the scores (--cohort)"
    kept = cases.is_audited
    audited_sites = Grouping(sites.column, sites.names, sites.of_stay[kept])
    return spurious_index(features.filter(kept), cases.stays["septic"].to_numpy()[kept], audited_sites)
