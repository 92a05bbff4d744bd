"""What `adapt` found and did, in a terminal."""

from tocsin.dictionary import VARIABLES
from tocsin.models.abstention import UNOBSERVED
from tocsin.models.adaptation.comparison import Comparison
from tocsin.models.adaptation.run import Adaptation
from tocsin.models.adaptation.site import Difference
from tocsin.models.summary import Summary
from tocsin.reports.evaluation import FIGURE_TITLES
from tocsin.reports.pages.parts import Column
from tocsin.reports.scores import describe_threshold
from tocsin.reports.terminal import say, show_table

_TITLES = FIGURE_TITLES | {"high": ("High hours", ".1%"), "mean_risk": ("Mean risk", ".2%")}

_NOTABLE = 0.01

_DONE = {"new threshold": "Set a new threshold for", "recalibrated": "Recalibrated", "fine-tuned": "Fine-tuned"}


def show_adaptation(result: Adaptation) -> None:
    if result.left_out:
        say(f"{result.left_out:,} stays of patients whom the model was trained on are left out.")
    _show_sites(result.known, result.site)
    doubts = {UNOBSERVED: result.site.unobserved} | result.site.doubts
    say(*(f"Indeterminate in {share:.0%} of hours: {why}." for why, share in doubts.items() if share >= _NOTABLE), "")
    if result.known is None:
        say(f"{result.parent_id} has no summary of its training data, so variables cannot be compared.")
    else:
        _show_differences(result.differences)
    if result.reasons:
        say("", *result.reasons)
    if result.comparison is None:
        say(f"Kept {result.parent_id} as it is. --alerts-per-100-days sets a threshold; outcomes allow recalibration.")
        return
    _show_comparison(result.comparison, result.method != "kept")
    if result.method == "kept":
        say(f"Nothing was clearly better, so {result.parent_id} is kept as it is.")
    else:
        say(f"{_DONE[result.method]} {result.parent_id}, making {result.model_id}. {describe_threshold(result.model)}")


def _show_sites(known: Summary | None, site: Summary) -> None:
    def column(summary: Summary) -> list[str]:
        age = "{1:.0f} ({0:.0f} to {2:.0f})".format(*summary.age_quartiles) if summary.age_quartiles else "-"
        return [f"{summary.stays:,}", age, *(format(getattr(summary, name), _TITLES[name][1]) for name in rates)]

    rates = ("mean_risk", "high", "indeterminate", "alerts_per_100_days")
    titles = ["Stays", "Age, median (quartiles)", *(_TITLES[name][0] for name in rates)]
    columns = ({"Its own data": column(known)} if known else {}) | {"This site": column(site)}
    show_table(["The model as it is", *columns], zip(titles, *columns.values(), strict=True), range(1, 3))


def _show_differences(differences: list[Difference]) -> None:
    def labels(finding: str) -> str:
        return ", ".join(VARIABLES[each.variable].label for each in differences if finding in each.findings)

    rows = [
        (
            VARIABLES[each.variable].label,
            ", ".join(each.findings),
            f"{each.known_per_day:.2g} to {each.site_per_day:.2g}",
            f"{each.known_median:g} to {each.site_median:g} {VARIABLES[each.variable].unit}",
        )
        for each in differences
        if each.known_median is not None and each.site_median is not None
    ]
    if rows:
        show_table(["Variable", "Here it is", "Hours a day with a value", "Median"], rows, range(2, 3))
    if missing := labels("missing"):
        say(f"Missing here: {missing}. If the site does chart these, see `tocsin inspect`.")
    if new := labels("new"):
        say(f"Charted only here: {new}.")
    if not differences:
        say("No variable is missing, charted at a clearly different rate, or clearly shifted.")


def _show_comparison(comparison: Comparison, has_changed: bool) -> None:
    keys = ("before", "after", "change") if has_changed else ("before",)
    rows = [
        (_TITLES[name][0], *(Column("", key, "+" * (key == "change") + _TITLES[name][1]).text(row) for key in keys))
        for name, row in comparison.figures.items()
    ]
    onsets = "" if comparison.onsets is None else f", with {comparison.onsets:,} known onsets,"
    say(f"On {comparison.patients:,} patients{onsets} who played no part in fitting or choosing (95% intervals):")
    show_table(["", *(key.capitalize() for key in keys)], rows, range(1, 4))
