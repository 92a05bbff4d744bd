"""The sections that say what was required, what was audited, and on whom."""

from collections.abc import Iterable

from pydantic import BaseModel

from tocsin.audit.card import Card
from tocsin.audit.findings import heading
from tocsin.reports.card.tables import AUROC, GROUP, STAYS, by_group, counted, facts, flat, percent
from tocsin.reports.pages.parts import Block, Column, RowGroup, Section, Table, Text, table_of


def requirements(card: Card) -> Section:
    spec = card.specification
    terms = {
        "Use": spec.use_case,
        "Fairness criterion": heading(spec.fairness_criterion),
        "Why, and what is given up": f"{spec.fairness_rationale} {spec.trade_off or ''}",
        "Ceiling on missed sepsis (FNR)": percent(spec.acceptable_fnr),
        "Ceiling on false alarms (FPR)": percent(spec.acceptable_fpr),
        "Ceiling on calibration error": spec.acceptable_ece,
        "Expires on": spec.validity_horizon,
        "Ends sooner on": spec.sunset_condition,
        "Monitoring": spec.monitoring_frequency,
    }
    consulted = {
        "Consulted": "name",
        "Role": "role",
        "Affiliation": "affiliation",
        "On": "consultation_date",
        "How": "consultation_method",
    }
    absent = {"Not consulted": "group", "Why": "reason", "What makes up for it": "mitigation"}
    blocks: list[Block] = [
        facts(("Term", "As specified"), terms, "none"),
        _of_text(spec.stakeholders_represented, consulted),
    ]
    if spec.stakeholders_not_represented:
        blocks.append(_of_text(spec.stakeholders_not_represented, absent))
    else:
        blocks.append(Text("The specification names no affected group that was not consulted."))
    return Section("What the committee required", blocks)


def model_facts(card: Card) -> Section:
    model, layers = card.model, card.layer_results
    sources = (
        f"{each.source}: {counted(each.stays, 'stay')}"
        + (f", {each.first_date:%Y-%m} to {each.last_date:%Y-%m}" if each.first_date and each.last_date else "")
        + (f", labelled by {each.definition}" if each.definition else "")
        for each in model.training_sources
    )
    at = "" if card.operating_threshold is None else f"{card.operating_threshold:.6g}: "
    rule = f", {model.threshold_rule}" if model.threshold_rule else ""
    label = {
        "Model that made the scores": card.model_id,
        **({"Model described below": model.model_id} if model.model_id not in (None, card.model_id) else {}),
        "Kind": model.type,
        "Intended use": card.use_case,
        "Predicts": None if model.horizon_hours is None else f"sepsis within {counted(model.horizon_hours, 'hour')}",
        "Inputs": model.features and f"{len(model.features):,}, listed in card.json",
        "Trained on": "; ".join(sources),
        "Threshold audited": f"{at}{card.threshold_selection_method}",
        "The model's own threshold": None if model.threshold is None else f"{model.threshold:.6g}{rule}",
        **{f"Its threshold in {setting}": f"{value:.6g}" for setting, value in model.setting_thresholds.items()},
        "Silence after an alert": None if model.snooze_hours is None else counted(model.snooze_hours, "hour"),
        "Silence unless risk rises": None
        if model.quiet_hours == model.snooze_hours
        else counted(model.quiet_hours or 0, "hour"),
        f"AUROC here, by {card.unit}": layers and AUROC.text(flat(layers.layer_1_discriminative.groups[0])),
        "Warning": "No alert does not mean no sepsis. These figures hold only for patients like those audited.",
    }
    return Section("Model facts", [facts(("Fact", "Value"), label)])


def patients(card: Card) -> Section:
    data = card.dataset
    summary = (
        f"{counted(data.n_stays, 'stay')} of {counted(data.n_patients, 'patient')}; {data.n_septic_stays:,} were "
        "septic."
    )
    if data.age_quartiles:
        summary += " The median age was {1:.0f}, and half were between {0:.0f} and {2:.0f}.".format(*data.age_quartiles)
    if data.outcome_definition:
        summary += f" {data.outcome_definition}"
    steps = [Column("Cohort flow", "step"), Column("Stays left", "stays", ",")]
    columns = [
        *(GROUP, STAYS, Column("Share of stays", "share_of_stays", ".1%"), Column("Septic", "septic_stays", ",")),
        Column("Share septic", "outcome_prevalence", ".1%"),
    ]
    if any(row.stays_left_out for row in data.characteristics):
        columns.append(Column("Left out: septic from the start", "stays_left_out", ","))
    flow = table_of([RowGroup("", [[column.cell(flat(step)) for column in steps] for step in data.flow])], steps)
    return Section("Patients", [Text(summary), flow, *by_group(map(flat, data.characteristics), columns, "")])


def checklist(card: Card) -> Section:
    columns = {
        "Item": "item",
        "Topic": "topic",
        "Status": "status",
        "From this audit": "answer",
        "For a person to add": "still_needed",
    }
    unfinished = sum(item.status != "filled" for item in card.tripod_ai)
    lead = (
        f"The reporting guideline's items, in short. {unfinished} of the {len(card.tripod_ai)} need something that "
        "only a person can give."
    )
    return Section("TRIPOD+AI checklist", [Text(lead), _of_text(card.tripod_ai, columns)])


def record(card: Card) -> Section:
    digests = {
        "Data": card.dataset.name,
        "SHA-256 of the file": card.dataset.file_sha256,
        "SHA-256 of the data as audited": card.dataset.audited_sha256,
        "SHA-256 of the model": card.model.sha256,
        "Resamples and seed": f"{card.resamples:,} of patients, seed {card.seed}",
        "Card's schema": card.schema_version,
    }
    decision = dict.fromkeys(["Decision", "Conditions", "Name and role", "Signature and date"])
    return Section(
        "Record and decision", [facts(("Record", "Value"), digests), facts(("For the committee", ""), decision, "")]
    )


def _of_text(records: Iterable[BaseModel], columns: dict[str, str]) -> Table:
    shown = [Column(name, key) for name, key in columns.items()]
    return table_of([RowGroup("", [[column.cell(flat(each)) for column in shown] for each in records])], shown)
