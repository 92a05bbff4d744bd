"""The report's sections that are a table or two of figures."""

from tocsin.evaluation.details import Details
from tocsin.evaluation.resampling import Row, with_interval
from tocsin.evaluation.result import Evaluation
from tocsin.reports.evaluation import CONDITION_TITLES, RATE_TITLES
from tocsin.reports.pages.parts import (
    INTERVALS,
    Block,
    Bullets,
    Cell,
    Column,
    RowGroup,
    Table,
    Text,
)
from tocsin.reports.validation import charts
from tocsin.reports.validation.words import BASELINES, FIGURES, figure, not_estimable, written


def _table(headers: list[str], rows: list[list[Cell]], caption: str = "") -> Table:
    return Table(headers, [RowGroup("", rows)], [at > 0 for at in range(len(headers))], caption)


def _cell(row: Row, form: str, key: str = "value") -> Cell:
    return Column("", key, form).cell(row)


def baselines(evaluation: Evaluation) -> list[Block]:
    rows = [
        [Cell(column.title), _cell(figure(evaluation, name), column.form)]
        + [column.cell(found) if name in found else Cell("") for found in evaluation.baselines.values()]
        for name, column in FIGURES.items()
    ]
    reasons = [
        f"{FIGURES[name].title} is not estimable: {why}."
        for name, why in evaluation.not_estimable.items()
        if name in FIGURES
    ]
    if "news2" not in evaluation.baselines:
        reasons.append("NEWS2 is not estimable: the table has no news2 column. --cohort can supply it.")
    meaning = Text(
        "A score is worth its alerts only if it beats these. Elapsed time is the hours since arrival. The blind timer "
        "alerts every few hours whatever the patient. A score that is rarely updated also raises few alerts, so read "
        "them "
        "with the AUROC. The snoozed AUROC is how COMPOSER was judged, and flatters even a random score."
    )
    headers = ["", "This score", *(BASELINES[name] for name in evaluation.baselines)]
    return [meaning, _table(headers, rows, INTERVALS), *(Text(reason, is_warning=True) for reason in reasons)]


def comparisons(evaluation: Evaluation) -> list[Block]:
    def rows(found: dict[str, Row]) -> list[list[Cell]]:
        shared = [(column, found[name]) for name, column in FIGURES.items() if name in found]
        return [
            [
                Cell(column.title),
                _cell(row, column.form, "first"),
                _cell(row, column.form, "second"),
                _cell(row, "+" + column.form, "difference"),
            ]
            for column, row in shared
        ]

    groups = [
        RowGroup(f"{BASELINES.get(name, name)}, on {evaluation.comparisons[name].hours:,} shared hours", rows(found))
        for name, found in evaluation.differences.items()
    ]
    caption = "Both scores see the same resamples of patients, so a difference is surer than either figure."
    return (
        [Table(["", "This score", "The other", "Difference"], groups, [False, True, True, True], caption)]
        if groups
        else []
    )


def lead_time(evaluation: Evaluation) -> list[Block]:
    if evaluation.lead_time is None:
        return [not_estimable(evaluation.not_estimable["lead_time"])]
    rows = [
        [
            Cell(event.capitalize()),
            _cell(with_interval("value", lead.median, (lead.lower_quartile, lead.upper_quartile)), ".0f"),
            Cell(f"{lead.stays:,} of {lead.eligible_stays:,}"),
        ]
        for event, lead in evaluation.lead_time.to.items()
        if lead
    ]
    caption = (
        "Medians and quartiles, from the first high hour within 12 hours of onset or of suspicion. So for those two, "
        "12 is the most. A score that is often high gets a long lead time for nothing. A negative time means that the "
        "score came later."
    )
    table = [_table(["From the first high hour to", "Hours", "Stays with one"], rows, caption)] if rows else []
    return [*table, *_reasons(evaluation.lead_time.not_estimable, "Lead time to")]


def _reasons(by_name: dict[str, str], opening: str) -> list[Block]:
    reasons = dict.fromkeys(by_name.values())
    return [
        Text(
            f"{opening} {', '.join(name for name, why in by_name.items() if why == reason)} is not estimable: "
            f"{reason}.",
            is_warning=True,
        )
        for reason in reasons
    ]


def before_action(evaluation: Evaluation, details: Details) -> list[Block]:
    meaning = Text("A score that rises only once the team has ordered tests or antibiotics tells them nothing new.")
    if (found := details.before_action) is None:
        return [meaning, not_estimable(details.not_estimable["before_action"])]
    rows = [
        [
            Cell("Septic stays caught"),
            _cell(figure(evaluation, "caught"), ".0%"),
            _cell(found.figures, ".0%", "caught"),
        ],
        [Cell("AUROC"), _cell(figure(evaluation, "auroc"), ".3f"), _cell(found.figures, ".3f", "auroc")],
    ]
    if "news2" in evaluation.baselines:
        rows.append(
            [
                Cell("NEWS2's AUROC"),
                _cell(evaluation.baselines["news2"], ".3f", "auroc"),
                _cell(found.figures, ".3f", "news2_auroc"),
            ]
        )
    caption = (
        f"Acting is the episode's first {' or '.join(found.actions)}, which {found.stays_with_an_action:,} stays have. "
        "Other stays count in full."
    )
    return [meaning, _table(["", "All hours", "Before they acted"], rows, caption)]


def calibration(evaluation: Evaluation, details: Details) -> list[Block]:
    if details.calibration is None:
        return [not_estimable(details.not_estimable["calibration"])]
    summary = Text(
        f"Observed over expected is {written(figure(evaluation, 'observed_over_expected'), '.2f')}, where 1 is right. "
        f"The Brier score is {written(details.calibration.brier, '.4f', 'brier')}. An hour is positive from "
        f"{evaluation.label_lead:g} hours before onset; a risk that was made for another horizon will look off."
    )
    return [summary, charts.calibration(details.calibration)]


def indeterminate(evaluation: Evaluation, details: Details) -> list[Block]:
    if not evaluation.indeterminate:
        return [Text("The table has no indeterminate hour: this score answers whatever it is given.")]
    rows = [
        [Cell("All hours"), _cell(figure(evaluation, "indeterminate"), ".1%")],
        [Cell("Positive hours"), _cell(details.indeterminate, ".1%", "positive")],
        [Cell("Other hours"), _cell(details.indeterminate, ".1%", "negative")],
    ]
    return [
        Text("These hours raise no alert, and stay in the count of hours and of septic stays."),
        _table(["", "Indeterminate"], rows),
    ]


def rates(evaluation: Evaluation) -> list[Block]:
    if evaluation.operating_point is None:
        return [not_estimable(evaluation.not_estimable["by_hour"])]
    rows = [
        [
            Cell(title if title[0] != " " else f"Sensitivity, {title.strip()}"),
            *(_cell(figure(evaluation, f"{protocol}.{rate}"), form) for protocol in ("by_hour", "snoozed")),
        ]
        for rate, (title, form) in RATE_TITLES.items()
    ]
    caption = (
        "Each hour on its own; and as COMPOSER's paper counts, with a 6-hour snooze and alarms true up to 48 hours "
        "before onset. A rate is not estimable where it would divide by 0."
    )
    blocks: list[Block] = [_table(["", "By hour", "Snoozed"], rows, caption)]
    followed = [
        [
            Cell(CONDITION_TITLES[name]),
            Cell(f"{found.after_false_alarms:.1%}"),
            _cell(vars(found), ".1%", "after_quiet_hours"),
        ]
        for name, found in (evaluation.false_alarms.followed_by if evaluation.false_alarms else {}).items()
        if found and name != "any"
    ]
    headers = ["Within 72 hours", "After a snoozed false alarm", "After a quiet hour"]
    return blocks + (
        [_table(headers, followed, "A condition that the data cannot show has no row. Most need --cohort.")]
        if followed
        else []
    )


def data(evaluation: Evaluation) -> list[Block]:
    flow = [[Cell(f"Stays {step}"), Cell(f"{left:,}")] for step, left in evaluation.flow]
    flow += [
        [Cell("Of those, septic"), Cell(f"{evaluation.septic_stays:,}")],
        [Cell("Of those, with a known onset"), Cell(f"{evaluation.known_onsets:,}")],
    ]
    caption = (
        "A stay that is positive from its first hour has no known onset. It counts in the AUROC, and not in the alerts."
    )
    return [_table(["", "Left"], flow, caption), *([Bullets(evaluation.notes)] if evaluation.notes else [])]
