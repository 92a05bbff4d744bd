"""From a table of scores and a specification to a card."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import polars as pl

from tocsin.audit.card import Card, Verdict
from tocsin.audit.cases import Cases, Unit, select_cases
from tocsin.audit.ceilings import Checks, Unchecked, check_ceilings
from tocsin.audit.checklist import checklist
from tocsin.audit.groups import EVERYONE, Grouping
from tocsin.audit.impossibility import impossibility
from tocsin.audit.layers import divide, run_layers
from tocsin.audit.measures import measure
from tocsin.audit.model_label import ModelLabel
from tocsin.audit.population import Source, describe
from tocsin.audit.specification import Specification
from tocsin.audit.thresholds import Decision, decide
from tocsin.errors import InputError
from tocsin.evaluation.operating_point import status_cut

_MOST_SEPSIS_UNJUDGED = 0.25


@dataclass(frozen=True)
class Evidence:
    """`hours` and `stays` are a score table's. Before any model exists, the risks mean nothing."""

    hours: pl.DataFrame
    stays: pl.DataFrame
    flow: Sequence[tuple[str, int]]
    notes: Sequence[str] = ()
    has_scores: bool = True
    source: Source = field(default_factory=Source)
    model: ModelLabel = field(default_factory=ModelLabel)
    features: pl.DataFrame | None = None  # For the spurious correlation index, with a row for each stay.
    hides_sepsis: bool = False


def run_audit(evidence: Evidence, spec: Specification, unit: Unit, seed: int, today: date) -> Card:
    cases, by = select_cases(evidence.hours, evidence.stays, unit), divide(evidence.stays, spec, today)
    model_id, limits = _identify(evidence) if evidence.has_scores else (None, [])
    limits = [*evidence.notes, *limits]
    if evidence.has_scores and not cases.is_hourly:
        limits.append(
            "The table has one row for each stay, so the figures are by stay, and nothing shows that a score came "
            "before onset."
        )
    if spec.groups is None and by.groups:
        usual = {"sex": {"sex"}, "age": {"age_band"}, "race or ethnicity": {"race", "ethnicity"}}
        if lacking := [name for name, columns in usual.items() if not columns & {each.column for each in by.groups}]:
            limits.append(f"The data has no {' and no '.join(lacking)}, so the card says nothing of those groups.")

    if evidence.has_scores:
        decision = decide(cases, spec.threshold)
        layers, checks, bound = run_layers(cases, decision.alerts, by, spec, evidence.features, seed)
        checks.unchecked.extend(
            Unchecked(column=EVERYONE, group=None, metric="fnr", reason=why) for why in _hidden_misses(evidence, cases)
        )
        if decision.is_fitted:
            limits.append("The threshold was chosen on these same stays, which flatters the error rates.")
    else:
        decision, layers, checks = None, None, check_ceilings([], spec.ceilings, by.absent)
        bound = list(measure(cases, pl.lit(False), [(each, ()) for each in by.bound], seed).values())

    described = {each.column: each for each in (by.overall, *by.groups, by.sites) if isinstance(each, Grouping)}
    card = Card(
        generated=today,
        verdict=_verdict(checks) if layers else "no_model",
        **checks._asdict(),
        model_id=model_id,
        **_threshold(cases, decision, evidence.model if model_id else ModelLabel()),
        unit=cases.unit,
        is_hourly=cases.is_hourly,
        seen_in_training="seen_in_training" in evidence.stays and evidence.stays["seen_in_training"].any(),
        seed=seed,
        limits=limits,
        **_terms(spec),
        dataset=describe(
            cases, list(described.values()), evidence.source, evidence.flow, evidence.model.training_stays
        ),
        model=evidence.model,
        layer_results=layers,
        impossibility_analysis=impossibility(bound, spec, cases if layers else None),
        tripod_ai=[],
    )
    return card.model_copy(update={"tripod_ai": checklist(card)})


def _hidden_misses(evidence: Evidence, cases: Cases) -> Iterator[str]:
    """Reasons why the septic stays that were judged may not stand for them all."""
    if evidence.hides_sepsis:
        yield "septic stays are more often without any score than other stays"
    septic = cases.stays["septic"].to_numpy()
    if (septic & ~cases.is_audited).sum() > _MOST_SEPSIS_UNJUDGED * septic.sum():
        yield f"over {_MOST_SEPSIS_UNJUDGED:.0%} of septic stays were not scored early enough to be judged"


def _verdict(checks: Checks) -> Verdict:
    return "breach" if checks.breaches else "incomplete" if checks.unchecked else "within_ceilings"


def _identify(evidence: Evidence) -> tuple[str | None, list[str]]:
    """The one model that made the scores, if the table shows that. Otherwise, what a reader must know."""
    ids = evidence.stays.get_column("model_id", default=pl.Series([None], dtype=pl.String)).unique().to_list()
    described = evidence.model.model_id
    if len(ids) == 1 and ids[0] is not None:
        if described not in (None, ids[0]):
            raise InputError(
                f"The scores were made by {ids[0][:60]}, but --model is {described}. Give the model that made them."
            )
        return ids[0], []
    cause = "The table does not say which model made its scores"
    if len(ids) > 1:
        cause = f"The scores have {len(ids):,} different model ids, as after cross-validation"
    borrowed = (
        f" The model facts are those of {described}, which cannot be shown to have made them." if described else ""
    )
    return None, [f"{cause}, so this card is tied to no one model.{borrowed}"]


def _threshold(cases: Cases, decision: Decision | None, maker: ModelLabel) -> dict[str, Any]:
    threshold, cut = decision and decision.threshold, None
    if decision and decision.is_tables_own:
        found, threshold = status_cut(cases.hours, cases.is_counted), maker.threshold
        cut = (found[0], found[1]) if found and found[0] is not None else None
        if cut and (threshold is None or not cut[0] < threshold <= cut[1]):
            threshold = cut[1]
    return {
        "operating_threshold": threshold,
        "equivalent_thresholds": cut,
        "threshold_selection_method": decision and decision.method,
    }


def _terms(spec: Specification) -> dict[str, Any]:
    """The specification's part of the card."""
    return {
        **{name: value for name, value in spec if name in Card.model_fields},
        "nsd_validity_horizon": spec.validity_horizon,
        "fairness_rationale_excerpt": spec.fairness_rationale,
        "trade_off_language_detected": spec.trade_off_language_detected,
        "stakeholders_represented": [f"{each.name} ({each.role})" for each in spec.stakeholders_represented],
        "stakeholders_not_represented": [f"{each.group}: {each.reason}" for each in spec.stakeholders_not_represented],
        "specification": spec,
    }
