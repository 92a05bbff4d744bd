"""Moving a model to a new hospital."""

from datetime import date
from pathlib import Path
from typing import Unpack

from tocsin.api.arguments import Data, Location, check_apart, check_file_output, check_seed, read
from tocsin.api.losses import reporting_losses
from tocsin.api.outcomes import by_definition, check_outcome_options, ended_by, from_file, labelled_if_possible
from tocsin.api.training_data import guarantee_for
from tocsin.clinical.sepsis.definition import load_definition
from tocsin.errors import InputError, log
from tocsin.models import Model, TrainedModel, load_model, save_model
from tocsin.models.adaptation.run import Adaptation, adapt_model
from tocsin.models.folder import MANIFEST
from tocsin.outputs import check_replaceable, write_json
from tocsin.sources import ReadOptions

__all__ = ["Adaptation", "adapt"]


def adapt(
    data: Data,
    output: Location | None = None,
    *,
    model: Model | Location | None = None,
    sensitivity: float | None = None,
    alerts_per_100_days: float | None = None,
    confidence: float | None = None,
    definition: Location | None = None,
    labels: Data | None = None,
    no_labels: bool = False,
    until: date | str | None = None,
    json: Location | None = None,
    seed: int = 0,
    **reading: Unpack[ReadOptions],
) -> Adaptation:
    """Report what differs at a new site, and fit the model to it as far as the data allows.

    Outcomes are found as for `score`, unless `no_labels` is set. Without them only an alert budget can change the
    model. The result's `model`, which is also written to `output`, is the original when nothing is better.
    """
    check_seed(seed)
    check_outcome_options(definition, labels, None)
    if no_labels and (definition is not None or labels is not None):
        raise InputError("--no-labels cannot go with --definition or --labels.")
    guarantee = guarantee_for(sensitivity, alerts_per_100_days, confidence)
    _check_outputs(output, json, [data, labels, model])
    parent = load_model(model)
    if not isinstance(parent, TrainedModel):
        raise InputError(f"{parent.model_id} is a bedside score, which has nothing to adapt. Give a trained model.")

    site, settings = read(data, reading), None if definition is None else load_definition(definition)
    if until:
        site = ended_by(site, until, reading)
    if labels is not None:
        (site,) = from_file([site], labels, reading)
    elif settings:
        site = by_definition(site, settings)
    elif not no_labels and not site.provenance.definition:
        site, settings = labelled_if_possible(site, parent)
    labelled = bool(site.provenance.definition) and not no_labels
    if sensitivity and not labelled:
        raise InputError("--sensitivity needs outcomes. Give --labels or --definition, or an alert budget instead.")
    if labelled and not guarantee and (guarantee := parent.facts.guarantee):
        log.warning("The model's guarantee is set afresh for this site: it %s.", guarantee)
    with reporting_losses(site) as counted:
        list(counted.map(lambda _: None, "Reading"))

    result = adapt_model(
        parent, site, labelled, guarantee, seed, settings.model_dump(mode="json") if settings else None
    )
    if output is not None:
        save_model(result.model, Path(output))
    if json is not None:
        write_json(result, Path(json))
    return result


def _check_outputs(output: Location | None, json: Location | None, inputs: list[Data]) -> None:
    check_apart(output, inputs)
    check_file_output(json, inputs)
    if output is not None:
        check_replaceable(Path(output), MANIFEST)
        if json is not None and Path(json).resolve().is_relative_to(Path(output).resolve()):
            raise InputError(f"{json}: is in the model's folder, which holds only the model. Write it somewhere else.")
