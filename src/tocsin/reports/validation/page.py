"""The report as a page: conclusions first, and then what they rest on."""

from tocsin.evaluation.details import Details
from tocsin.evaluation.result import Evaluation
from tocsin.reports.pages.parts import Block, Bullets, Page, Section, Text
from tocsin.reports.validation import charts, sections
from tocsin.reports.validation.chooser import chooser
from tocsin.reports.validation.conclusions import cautions, conclusions
from tocsin.reports.validation.groups import subgroups
from tocsin.reports.validation.words import not_estimable


def validation_page(evaluation: Evaluation, name: str, beds: int) -> Page:
    details = evaluation.details
    assert details is not None
    warnings = [Text(caution, is_warning=True) for caution in cautions(evaluation)]
    parts: dict[str, list[Block]] = {
        "Conclusions": [
            *warnings,
            Bullets(conclusions(evaluation, details, beds)),
            Text("Brackets hold 95% intervals."),
        ],
        "Alert burden": _burden(evaluation, details),
        "Choose a threshold": chooser(details, beds),
        "Against the baselines": sections.baselines(evaluation),
        "Paired comparisons": sections.comparisons(evaluation),
        "Lead time": sections.lead_time(evaluation),
        "Before clinicians acted": sections.before_action(evaluation, details),
        "Calibration and net benefit": sections.calibration(evaluation, details),
        "Groups of patients": subgroups(evaluation, details),
        "Indeterminate hours": sections.indeterminate(evaluation, details),
        "Example stays": [
            charts.timelines(details.examples, details.threshold)
            if details.examples
            else not_estimable(details.not_estimable["examples"])
        ],
        "Hour by hour": sections.rates(evaluation),
        "The data": sections.data(evaluation),
    }
    subtitle = (
        f"{evaluation.stays:,} stays of {evaluation.patients:,} patients, {evaluation.hours:,} hours. "
        f"{evaluation.septic_stays:,} stays are septic."
        + (f" Model {evaluation.model_id}." if evaluation.model_id else "")
    )
    return Page(
        f"Validation of {name}", subtitle, [Section(title, blocks) for title, blocks in parts.items() if blocks]
    )


def _burden(evaluation: Evaluation, details: Details) -> list[Block]:
    rule = Text(
        "So that scores compare, each alert here silences the next 6 hours. It is true if it comes in the 12 hours "
        "before onset, and false at any other time before it, in septic stays too. A septic stay with a true alert is "
        "caught."
    )
    if not evaluation.curves.get("burden"):
        return [rule, not_estimable(details.not_estimable["workload"])]
    return [rule, charts.burden(evaluation, details)]
