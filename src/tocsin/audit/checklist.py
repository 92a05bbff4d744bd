"""The TRIPOD+AI checklist, answered only from what the card shows to have been done."""

from tocsin.audit.card import Card, ChecklistItem, Layers
from tocsin.audit.findings import heading
from tocsin.dictionary.files import read_beside
from tocsin.evaluation.reading.stays import NOT_RECORDED


def checklist(card: Card) -> list[ChecklistItem]:
    answers = _of_data(card) | _of_model(card) | (_of_scores(card, card.layer_results) if card.layer_results else {})
    items = []
    for number, (topic, needed, still_needed) in read_beside(__file__).items():
        answer = answers.get(number) or ""
        items.append(
            ChecklistItem(
                item=str(number),
                topic=topic,
                status="open" if not answer else "partly filled" if still_needed else "filled",
                answer=answer,
                still_needed=(still_needed or "") if answer else needed,
            )
        )
    return items


def _of_data(card: Card) -> dict[int, str | None]:
    data = card.dataset
    ungrouped = [f"{row.column} in {row.stays:,} stays" for row in data.characteristics if row.group == NOT_RECORDED]
    consulted = ", ".join(each.role for each in card.specification.stakeholders_represented)
    return {
        3: f"Intended use: {card.use_case}",
        5: f"Read from {data.name}.",
        6: f"Of {data.flow[0].stays:,} stays, {data.n_stays:,} were audited. The cohort flow gives each step.",
        8: data.outcome_definition,
        10: f"{data.n_patients:,} patients, with {data.n_septic_stays:,} septic stays.",
        11: f"Not recorded, and so a group of its own: {'; '.join(ungrouped)}." if ungrouped else None,
        18: f"Audited with {card.code.name} {card.code.version} ({card.code.license}), seed {card.seed}.",
        19: f"The specification records consulting: {consulted}.",
        20: "The cohort flow and the table of patient characteristics.",
        26: "Those that the audit found are in its conclusions." if card.limits else None,
    }


def _of_model(card: Card) -> dict[int, str | None]:
    model, data = card.model, card.dataset
    sizes = model.training_stays and (
        f"Trained on {model.training_stays:,} stays, {model.training_septic_stays:,} of them septic. "
        f"Audited on {data.n_stays:,}, {data.n_septic_stays:,} of them septic."
    )
    sources = ", ".join(each.source for each in model.training_sources)
    return {
        9: f"{len(model.features):,} inputs, listed in card.json." if model.features else None,
        16: f"Trained on {sources}. Audited on {data.name}." if sources else None,
        21: sizes or None,
        22: model.model_id and f"{model.model_id}, as in the model facts.",
    }


def _of_scores(card: Card, layers: Layers) -> dict[int, str | None]:
    first, errors = layers.layer_1_discriminative, layers.layer_3_group_fairness
    columns = ", ".join(heading(column).lower() for column in errors.group_cols)
    measures = {
        "AUROC": first.auroc_overall,
        "calibration": layers.layer_2_calibration.groups[0].ece,
        "missed sepsis": errors.groups[0].fnr,
        "false alarms": errors.groups[0].fpr,
    }
    done = ", ".join(name for name, figure in measures.items() if figure is not None)
    where = "overall" + (", by group" if columns else "") + (", by site" if first.invariance_testable else "")
    row = "hour" if card.is_hourly else "stay"
    at = "" if card.operating_threshold is None else f" ({card.operating_threshold:.4g})"
    return {
        4: "To evaluate an existing score against ceilings on its errors. No model was developed in this audit.",
        12: f"Estimated by {card.unit}, with intervals from {card.resamples:,} resamples of patients.",
        14: columns and f"Criterion: {heading(card.fairness_criterion).lower()}. Ceilings were checked by {columns}.",
        15: f"A score for each {row}. Threshold: {card.threshold_selection_method}{at}.",
        23: None if first.auroc_overall is None else f"With intervals, {where}: {done}.",
    }
