"""An evaluation, in a terminal."""

from collections import defaultdict

from tocsin.evaluation.comparison import Comparison, PairedTest
from tocsin.evaluation.counts import CELLS
from tocsin.evaluation.false_alarms import FalseAlarms
from tocsin.evaluation.lead_time import LeadTimes
from tocsin.evaluation.operating_point import OperatingPoint
from tocsin.evaluation.resampling import Row
from tocsin.evaluation.result import Evaluation
from tocsin.reports.terminal import say, show_table

NOT_A_DEVICE = "tocsin is for research and local validation. It is not a cleared medical device."

# Title and number format of the figures that baselines have too, of the table's own, and of the operating point's.
_COMPARED = {
    "early_burden": ("Early burden", ".0f"),
    "early_auroc": ("Early AUROC", ".3f"),
    "burden": ("Burden", ".0f"),
    "auroc": ("AUROC", ".3f"),
    "snoozed_auroc": ("Snoozed AUROC", ".4f"),
    "auprc": ("AUPRC", ".3f"),
    "specificity_at_80_sensitivity": ("Spec. at 80% sens.", ".3f"),
    "sensitivity_at_80_specificity": ("Sens. at 80% spec.", ".3f"),
}
_OWN = {
    "caught": ("Septic stays alerted in the 12 h before onset", ".1%"),
    "late_onsets_caught": ("  of those with onset after hour 49", ".1%"),
    "false_alerts_per_100_days": ("False alerts per 100 patient-days", ".0f"),
    "alerts_per_100_days": ("All alerts per 100 patient-days", ".0f"),
    "alerts_per_stay_caught": ("Alerts for each stay caught", ".0f"),
    "indeterminate": ("Indeterminate hours", ".1%"),
    "utility": ("Challenge utility", ".3f"),
    "observed_over_expected": ("Positive hours, observed over expected", ".2f"),
}
FIGURE_TITLES = _COMPARED | _OWN
RATE_TITLES = {
    "sensitivity": ("Sensitivity", ".1%"),
    "sensitivity_by_stay": ("  by stay", ".1%"),
    "caught_early": ("  4 h or more early", ".1%"),
    "specificity": ("Specificity", ".1%"),
    "ppv": ("PPV", ".1%"),
    "npv": ("NPV", ".1%"),
    "accuracy": ("Accuracy", ".1%"),
    "positive_likelihood_ratio": ("Likelihood ratio +", ".2f"),
    "negative_likelihood_ratio": ("Likelihood ratio -", ".2f"),
    "diagnostic_odds_ratio": ("Diagnostic odds ratio", ".1f"),
    "false_alarms_per_patient_hour": ("False alarms an hour", ".3f"),
    "number_needed_to_evaluate": ("Needed to evaluate", ".1f"),
    "f2": ("F2", ".3f"),
}
_BASELINES = {"news2": "NEWS2", "random": "Random", "elapsed_time": "Elapsed", "blind_timer": "Timer"}
CONDITION_TITLES = {
    "infection_without_dysfunction": "Infection, no organ dysfunction",
    "vasopressors": "Vasopressors",
    "ventilation": "Invasive ventilation",
    "kidney_injury": "Acute kidney injury",
    "death_or_hospice": "Death or hospice",
    "later_sepsis": "Sepsis over 48 h later",
    "any": "Any of these",
}
_NONE = "not estimable"


def show_evaluation(evaluation: Evaluation) -> None:
    say(
        *evaluation.notes,
        f"{evaluation.stays:,} stays of {evaluation.patients:,} patients, {evaluation.hours:,} hours. "
        f"{evaluation.septic_stays:,} stays are septic, {evaluation.known_onsets:,} of them with a known onset.",
    )
    _show_headlines(evaluation)
    if evaluation.operating_point:
        _show_rates(evaluation, evaluation.operating_point)
    if evaluation.lead_time:
        _show_lead_times(evaluation.lead_time)
    if evaluation.false_alarms:
        _show_false_alarms(evaluation.false_alarms)
    for name, comparison in evaluation.comparisons.items():
        _show_comparison(_BASELINES.get(name, name), comparison, evaluation.differences.get(name, {}))
    if evaluation.comparisons:
        say("DeLong's test takes hours as independent, which they are not. Go by the row that resamples patients.")
    say(NOT_A_DEVICE)


def _show_headlines(evaluation: Evaluation) -> None:
    def estimate(name: str, form: str) -> str:
        return _estimate(getattr(evaluation, name), evaluation.intervals.get(name), form)

    compared = [
        (title, estimate(name, form), *(_number(found.get(name), form) for found in evaluation.baselines.values()))
        for name, (title, form) in _COMPARED.items()
    ]
    baselines = [_BASELINES[name] for name in evaluation.baselines]
    show_table(["", "Score (95% interval)", *baselines], compared, range(1, 6))
    say(
        "Burden: false alerts per 100 patient-days to catch 80% of septic stays.",
        "Early: hours 1 to 48. Elapsed: time since arrival. Timer: an alert every N hours.",
        "Snoozed: COMPOSER's protocol, which flatters even a random score.",
    )
    own = [(title, estimate(name, form)) for name, (title, form) in _OWN.items()]
    show_table(["As the table stands", "Score (95% interval)"], own, range(1, 2))
    _say_why({name: reason for name, reason in evaluation.not_estimable.items() if "." not in name})


def _show_rates(evaluation: Evaluation, point: OperatingPoint) -> None:
    protocols = {"by_hour": evaluation.by_hour or {}, "snoozed": evaluation.snoozed or {}}
    rows = [
        ["TP/FP/FN/TN", *("/".join(str(found[cell]) for cell in CELLS) for found in protocols.values())],
        ["Stays caught", *(f"{found['stays_caught']} of {found['septic_stays']}" for found in protocols.values())],
    ]
    for rate, (title, form) in RATE_TITLES.items():
        cells = (
            _estimate(found[rate], evaluation.intervals.get(f"{name}.{rate}"), form)
            for name, found in protocols.items()
        )
        rows.append([title, *cells])
    show_table([f"At {_alarm_rule(point)}", "By hour", "Snoozed"], rows, range(1, 3))
    _say_why({name: reason for name, reason in evaluation.not_estimable.items() if "." in name})


def _show_lead_times(leads: LeadTimes) -> None:
    rows = [
        (
            event,
            _estimate(lead.median, (lead.lower_quartile, lead.upper_quartile), ".1f"),
            f"{lead.stays:,} of {lead.eligible_stays:,}",
        )
        for event, lead in leads.to.items()
        if lead
    ]
    if rows:
        show_table(["Hours from first alarm to", "Median (quartiles)", "Stays with an alarm"], rows, range(1, 3))
    _say_why(leads.not_estimable, "As lead times, ")


def _show_false_alarms(alarms: FalseAlarms) -> None:
    titles = CONDITION_TITLES | ({"any": "Any, at least"} if alarms.any_is_lower_bound else {})
    rows = [
        (
            titles[name],
            f"{found.after_false_alarms:.1%} of {found.false_alarms:,}",
            f"{_number(found.after_quiet_hours, '.1%')} of {found.quiet_hours:,}",
        )
        for name, found in alarms.followed_by.items()
        if found
    ]
    if rows:
        show_table(["Within the next 72 h", "Snoozed false alarms", "Quiet hours"], rows, range(1, 3))
    _say_why(alarms.not_estimable, "After false alarms, ")


def _show_comparison(name: str, comparison: Comparison, differences: dict[str, Row]) -> None:
    def row(title: str, test: PairedTest | None, form: str, effect: str) -> list[str]:
        if test is None:
            return [title, "-", "-", _NONE, "-"]
        p_value = "<0.001" if test.p_value < 0.001 else f"{test.p_value:.3f}"
        estimate = _estimate(test.effect, test.interval, effect)
        return [title, f"{test.first:{form}}", f"{test.second:{form}}", estimate, p_value]

    rows = [row("AUROC, DeLong", comparison.delong, ".3f", "+.3f")]
    if comparison.delong:
        resampled = _estimate(comparison.delong.effect, comparison.auroc_difference_interval, "+.3f")
        rows.append(["  resampling patients", "", "", resampled, ""])
    for figure, found in differences.items():
        if figure != "auroc":
            title, form = _COMPARED[figure]
            interval = None if found["difference_low"] is None else (found["difference_low"], found["difference_high"])
            both = (_number(found[which], form) for which in ("first", "second"))
            rows.append([title, *both, _estimate(found["difference"], interval, f"+{form}"), ""])
    rows.append(row("Odds ratio by hour", comparison.odds_ratios["by_hour"], ".1f", ".2f"))
    rows.append(row("Odds ratio, snoozed", comparison.odds_ratios["snoozed"], ".1f", ".2f"))
    show_table([f"Against {name}", "Score", "Other", "Difference or ratio", "p"], rows, range(1, 5))
    if second := comparison.other_operating_point:
        say(f"On {comparison.hours:,} hours. The other's odds ratios are at {_alarm_rule(second)}: {second.rule}.")
    _say_why(comparison.not_estimable)


def _alarm_rule(point: OperatingPoint) -> str:
    return "status high" if point.threshold is None else f"threshold {point.threshold:.4g}"


def _say_why(not_estimable: dict[str, str], opening: str = "") -> None:
    by_reason = defaultdict(list)
    for name, reason in not_estimable.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        say(f"{opening}{', '.join(names)} {'is' if len(names) == 1 else 'are'} not estimable: {reason}.")


def _estimate(value: float | None, interval: tuple[float, float] | None, form: str) -> str:
    if value is None:
        return _NONE
    return f"{value:{form}}" + (f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else "")


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else f"{value:{form}}"
