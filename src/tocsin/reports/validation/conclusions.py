"""What the figures come to, in plain words. Nothing is called better or worse unless its interval says so."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter

from tocsin.evaluation.details import Details
from tocsin.evaluation.resampling import Row
from tocsin.evaluation.result import Evaluation
from tocsin.reports.validation.words import BASELINES, figure, group_title, written

_FEW_ONSETS = 100
_NOTABLE_RATIO = 1.5


def conclusions(evaluation: Evaluation, details: Details, beds: int) -> list[str]:
    return [
        *_as_set(evaluation, details, beds),
        *_against_baselines(evaluation),
        *(_against(name, found) for name, found in evaluation.differences.items()),
        *_before_action(details),
        _calibration(evaluation, details),
        *_groups(details),
        *_indeterminate(evaluation, details),
    ]


def cautions(evaluation: Evaluation) -> list[str]:
    """What changes how all the rest should be read."""
    found = list(evaluation.cautions)
    if 0 < evaluation.known_onsets < _FEW_ONSETS:
        found.append(f"Only {evaluation.known_onsets:,} septic stays have a known onset, so go by the intervals.")
    if evaluation.intervals.get("auroc", (0, 1))[1] < 0.5:
        found.append("Higher scores go with less sepsis. If a low score means high risk, turn the scale around.")
    return found


def _as_set(evaluation: Evaluation, details: Details, beds: int) -> Iterator[str]:
    if evaluation.caught is None:
        yield f"The share of septic stays caught is not estimable: {evaluation.not_estimable['caught']}."
        return
    at = "As it is set" if details.threshold is None else f"At a threshold of {details.threshold:.3g}"
    alerts, false_alerts = (figure(evaluation, name) for name in ("alerts_per_100_days", "false_alerts_per_100_days"))
    yield (
        f"{at}, it alerts in the 12 hours before onset in {written(figure(evaluation, 'caught'), '.0%')} of septic "
        f"stays. A full unit of {beds:,} beds would get {written(alerts, ',.1f', scale=beds / 100)} alerts a day, at "
        f"{written(false_alerts, '.0f')} false alerts per 100 patient-days."
    )
    if evaluation.alerts_per_stay_caught is not None:
        yield (
            f"Staff answer {written(figure(evaluation, 'alerts_per_stay_caught'), ',.0f')} alerts for each septic stay "
            "that is caught."
        )


def _against_baselines(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.burden is None:
        yield f"The cost of catching 80% of septic stays is not estimable: {evaluation.not_estimable['burden']}."
    else:
        text = (
            f"To catch 80% of septic stays takes {written(figure(evaluation, 'burden'), '.0f')} false alerts per 100 "
            "patient-days."
        )
        if (timer := evaluation.baselines["blind_timer"].get("burden")) is not None:
            low, high = evaluation.intervals["burden"]
            verdict = "fewer than" if high < timer else "more than" if low > timer else "not clearly different from"
            text += (
                f" That is {verdict} the {timer:.0f} of a timer that alerts every few hours and knows nothing of the "
                "patient."
            )
        yield text
    if evaluation.auroc is not None:
        yield (
            f"An hour near sepsis gets a higher score than another hour {written(figure(evaluation, 'auroc'), '.0%')} "
            f"of the time (the AUROC). Chance gets 50%, and the time since arrival alone gets "
            f"{evaluation.baselines['elapsed_time']['auroc']:.0%}."
        )


def _against(name: str, found: dict[str, Row]) -> str:
    def verdict(of: str, better: str, worse: str, alike: str, form: str, sign: int) -> str:
        row = found.get(of, {})
        if row.get("difference_low") is None:
            return ""
        low, high = sorted(sign * row[end] for end in ("difference_low", "difference_high"))
        return (
            f"{better if low > 0 else worse if high < 0 else alike} ({row['first']:{form}} against "
            f"{row['second']:{form}})"
        )

    parts = [
        verdict(
            "burden",
            "needs fewer false alerts",
            "needs more false alerts",
            "is not clearly different in false alerts",
            ".0f",
            -1,
        ),
        verdict("auroc", "has a higher AUROC", "has a lower AUROC", "is not clearly different in AUROC", ".3f", 1),
    ]
    return (
        f"Beside {BASELINES.get(name, name)}, it "
        f"{' and '.join(filter(None, parts)) or 'cannot be compared on this data'}."
    )


def _before_action(details: Details) -> Iterator[str]:
    """A lead time is left to its own section, since a score that is always high has the best one."""
    if (before := details.before_action) and before.figures["caught"] is not None:
        yield (
            f"Counting only alerts before the first {' or '.join(before.actions)}, it catches "
            f"{written(before.figures, '.0%', 'caught')}."
        )


def _calibration(evaluation: Evaluation, details: Details) -> str:
    if evaluation.observed_over_expected is None or details.calibration is None:
        return "The score is not a probability, so its calibration is not estimable."
    low, high = evaluation.intervals["observed_over_expected"]
    verdict = "too low" if low > 1 else "too high" if high < 1 else "not clearly too high or too low"
    return (
        f"Read as probabilities, its risks are {verdict} on average: positive hours were "
        f"{written(figure(evaluation, 'observed_over_expected'), '.2f')} times as many as it predicts."
    )


def _groups(details: Details) -> Iterator[str]:
    judged = [row for row in details.subgroups if row.get("caught_high") is not None]
    in_column = Counter(row["column"] for row in judged)
    judged = [row for row in judged if in_column[row["column"]] > 1]
    if not judged:
        yield "No two groups of patients are recorded and large enough to be compared."
        return
    missed = list(_gaps(judged, "caught", ".0%", lambda low, high: True))
    yield (
        f"It catches less sepsis in some groups: {'; '.join(missed)}."
        if missed
        else (f"Among the {len(judged)} groups that could be compared, the shares caught are not clearly different.")
    )
    if noisy := list(_gaps(judged, "false_alerts_per_100_days", ".0f", lambda low, high: high > _NOTABLE_RATIO * low)):
        yield f"False alerts per 100 patient-days differ widely: {'; '.join(noisy)}."
    if small := len(details.subgroups) - len(judged):
        yield f"Groups that are too small to compare: {small}."


def _gaps(groups: list[Row], name: str, form: str, is_notable: Callable[[float, float], bool]) -> Iterator[str]:
    """In each column, the two groups whose intervals lie furthest apart, if they do not meet."""
    for column, rows in groupby((row for row in groups if row[f"{name}_high"] is not None), lambda row: row["column"]):
        of_column = list(rows)
        low, high = min(of_column, key=itemgetter(f"{name}_high")), max(of_column, key=itemgetter(f"{name}_low"))
        if low[f"{name}_high"] < high[f"{name}_low"] and is_notable(low[name], high[name]):
            both = (f"{row[name]:{form}} for {row['group']}" for row in (low, high))
            yield f"by {group_title(column).lower()}, {' against '.join(both)}"


def _indeterminate(evaluation: Evaluation, details: Details) -> Iterator[str]:
    if evaluation.indeterminate and details.indeterminate["positive"] is not None:
        yield (
            f"It gives no answer in {written(figure(evaluation, 'indeterminate'), '.1%')} of hours, and in "
            f"{details.indeterminate['positive']:.1%} of those near sepsis. Such an hour raises no alert."
        )
