"""Auditing a score against a committee's specification."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any, Unpack, get_args

from tocsin.api.arguments import Data, Location, check_apart, check_choice, check_seed
from tocsin.api.score_input import score_options, unpack_service
from tocsin.audit.card import CARD, Card
from tocsin.audit.cases import Unit
from tocsin.audit.model_label import ModelLabel, label_of
from tocsin.audit.population import Source
from tocsin.audit.reading import read_evidence
from tocsin.audit.run import run_audit
from tocsin.audit.specification import TEMPLATE, read_specification
from tocsin.errors import InputError
from tocsin.models import Model, load_model
from tocsin.outputs import check_replaceable, write_text
from tocsin.sources import ReadOptions
from tocsin.sources.service_database import file_name, is_database


def init_specification(path: Location) -> None:
    """Write a commented specification for a committee to fill in."""
    if Path(path).exists():
        raise InputError(f"{path}: exists already, and is left alone. Choose another name.")
    write_text(TEMPLATE.read_text(encoding="utf-8"), Path(path))


def audit(
    scores: Data | None = None,
    output: Location | None = None,
    *,
    spec: Location | Mapping[str, Any],
    unit: Unit = "stay",
    model: Model | Location | None = None,
    cohort: Data | None = None,
    labels: Data | None = None,
    definition: Location | None = None,
    columns: Mapping[str, str] | Sequence[str] | None = None,
    label_lead: float | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> Card:
    """Audit a table of scores. A breach raises nothing: see the card's `verdict`. `output` is a folder for the card.

    With only `cohort`, or a table of outcomes that has no risk, the card says what the ceilings would ask of a model.
    """
    check_seed(seed)
    today = date.today()
    terms = read_specification(spec, today)
    check_choice("--unit", unit, get_args(Unit))
    if scores is None and cohort is None:
        raise InputError("Give a table of scores, or --cohort to see what the ceilings ask before any model exists.")
    if output is not None:
        check_apart(output, [scores, cohort, labels, model])
        check_replaceable(Path(output), CARD)
    described = ModelLabel() if model is None else label_of(load_model(model))

    source = _source(cohort if scores is None else scores)
    scores, cohort = unpack_service(scores, cohort)
    options = score_options(
        labels=labels, cohort=cohort, definition=definition, columns=columns, groups=terms.groups or (), reading=reading
    )
    evidence = read_evidence(scores, label_lead, options, source)
    if model is not None and not evidence.has_scores:
        raise InputError(
            "--model describes the model that made the scores, and there are none. Run tocsin score first."
        )
    card = run_audit(replace(evidence, model=described), terms, unit, seed, today)
    if output is not None:
        from tocsin.reports.card.page import write_card

        write_card(card, Path(output))
    return card


def _source(data: Data) -> Source:
    if not isinstance(data, str | Path):
        return Source()
    path = Path(data)
    if not path.is_file() or is_database(data):
        return Source(name=file_name(data))
    with path.open("rb") as file:
        return Source(name=path.name, file_sha256=hashlib.file_digest(file, "sha256").hexdigest())
