"""An evaluation, in a terminal."""

from tocsin.evaluation import Evaluation
from tocsin.reports.terminal import say, show_table

NOT_A_DEVICE = "tocsin is for research and local validation. It is not a cleared medical device."

# Title and number format of the figures that baselines have too, and of the others.
_COMPARED = {
    "early_burden": ("Early burden", ".0f"),
    "early_auroc": ("Early AUROC", ".3f"),
    "burden": ("Burden", ".0f"),
    "auroc": ("AUROC", ".3f"),
    "auprc": ("AUPRC", ".3f"),
}
_OWN = {
    "caught": ("Septic stays alerted in the 12 h before onset", ".1%"),
    "late_onsets_caught": ("  of those with onset after hour 49", ".1%"),
    "false_alerts_per_100_days": ("False alerts per 100 patient-days", ".0f"),
    "alerts_per_100_days": ("All alerts per 100 patient-days", ".0f"),
    "indeterminate": ("Indeterminate hours", ".1%"),
    "utility": ("Challenge utility", ".3f"),
    "observed_over_expected": ("Positive hours, observed over expected", ".2f"),
}
_BASELINES = {"news2": "NEWS2", "random": "Random", "elapsed_time": "Elapsed", "blind_timer": "Timer"}


def show_evaluation(evaluation: Evaluation) -> None:
    say(
        *evaluation.notes,
        f"{evaluation.stays:,} stays of {evaluation.patients:,} patients, {evaluation.hours:,} hours. "
        f"{evaluation.septic_stays:,} stays are septic, {evaluation.known_onsets:,} of them with a known onset.",
    )
    compared = [
        (
            title,
            _estimate(evaluation, name, form),
            *(_baseline(b, name, form) for b in evaluation.baselines.values()),
        )
        for name, (title, form) in _COMPARED.items()
    ]
    baselines = [_BASELINES[name] for name in evaluation.baselines]
    show_table(["", "Score (95% interval)", *baselines], compared, range(1, 6))
    say(
        "Burden: false alerts per 100 patient-days to catch 80% of septic stays.",
        "Early: hours 1 to 48. Elapsed: time since arrival. Timer: an alert every N hours.",
    )
    own = [(title, _estimate(evaluation, name, form)) for name, (title, form) in _OWN.items()]
    show_table(["As the table stands", "Score (95% interval)"], own, range(1, 2))
    for name, reason in evaluation.not_estimable.items():
        say(f"{name} is not estimable: {reason}.")
    say(NOT_A_DEVICE)


def _estimate(evaluation: Evaluation, name: str, form: str) -> str:
    value, interval = getattr(evaluation, name), evaluation.intervals.get(name)
    if value is None:
        return "not estimable"
    return f"{value:{form}}" + (f" ({interval[0]:{form}} to {interval[1]:{form}})" if interval else "")


def _baseline(figures: dict[str, float | None], name: str, form: str) -> str:
    return "-" if (value := figures.get(name)) is None else f"{value:{form}}"
