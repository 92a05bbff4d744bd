"""What a committee reads first."""

from collections import defaultdict

from tocsin.audit.card import Card, Layers
from tocsin.audit.ceilings import Check
from tocsin.audit.findings import MIN_PATIENTS, heading, title
from tocsin.reports.card.tables import BY_METRIC, FALSE_ALARMS, MISSED, counted, flat, meanings, percent, some
from tocsin.reports.pages.parts import Block, Bullets, Column, Section, Text

_MOST_LISTED = 8
_TESTS = ("differences in AUROC", "calibration", "differences in errors", "intersections", "change over time")
_ERRORS = {"fnr": "missed sepsis", "fpr": "false alarms", "ece": "calibration error"}


def conclusions(card: Card) -> Section:
    blocks: list[Block] = [Text(_verdict(card), is_warning=card.verdict != "within_ceilings")]
    if card.seen_in_training:
        blocks.insert(0, Text("The model was trained on these very stays. Expect it to do worse on others.", True))
    blocks += _listed([_breach(check) for check in card.breaches], "Sections 2 and 3 have them all")
    if card.unchecked:
        blocks += [Text("These could not be checked, and do not count as passed:"), Bullets(_unchecked(card))]
    if card.uncertain:
        close = [f"{title(each.column, each.group)} ({_ERRORS[each.metric]})" for each in card.uncertain]
        blocks.append(Text(f"Within a ceiling, but by no more than chance could explain: {some(close)}."))
    if layers := card.layer_results:
        overall = flat(layers.layer_3_group_fairness.groups[0])
        blocks += [
            Text(
                f"Over all patients, missed: {MISSED.text(overall)}. False alarms: {FALSE_ALARMS.text(overall)}. "
                f"{meanings(card)}"
            ),
            Text(threshold_search(card)),
            *_findings(layers),
            Text(f"Action required. {layers.layer_3_group_fairness.action_required}"),
        ]
    else:
        blocks.append(Text(common_ppv(card)))
    blocks.append(Text(f"This card expires on {card.validity_horizon}. What ends it sooner: {card.sunset_condition}"))
    if card.limits:
        blocks += [Text("What this audit assumed, and its limits:"), Bullets(card.limits)]
    return Section("Conclusions", blocks)


def threshold_search(card: Card) -> str:
    search = card.impossibility_analysis.threshold_search
    if search is None:
        return (
            "Whether another threshold would do better is not estimable: it takes scored cases with and without sepsis."
        )
    if not search.thresholds_within_ceilings and all(each.worst_fnr == 1 for each in search.curve):
        return "No threshold meets both error ceilings: at each one, some group has all of its sepsis missed."
    best = search.best
    # In full, since a rounded threshold can alert on other cases.
    outcome = (
        f"{best.threshold}, where no group has over {best.worst_fnr:.1%} missed or {best.worst_fpr:.1%} false alarms"
    )
    if not search.thresholds_within_ceilings:
        return (
            f"No single threshold meets both error ceilings in every group ({search.thresholds_tried:,} were tried). "
            f"The nearest is {outcome}."
        )
    among = "every group that could be checked" if card.unchecked else "every group"
    return (
        f"One threshold can meet both error ceilings in {among}: {outcome}. It was found on these stays, so confirm it "
        "on others."
    )


def common_ppv(card: Card) -> str:
    analysis, expected = card.impossibility_analysis, card.specification.expected_ppv
    if analysis.lowest_common_ppv is None:
        return "What the ceilings allow is not estimable: no group has cases both with and without sepsis."
    if not analysis.jointly_acceptable_region_non_empty:
        return "Only a score that never raises a false alarm could stay within these ceilings."
    text = (
        "An alert can be equally trustworthy in every group, within the ceilings, only if at least "
        f"{analysis.lowest_common_ppv:.1%} of alerted {card.unit}s are septic (the positive predictive value, PPV)."
    )
    if expected is not None:
        outlook = "so expect a breach" if analysis.nsd_violations_anticipated_pre_training else "which is enough"
        text += f" The specification expects {percent(expected)}, {outlook}."
    if card.layer_results and (ppv := card.layer_results.layer_3_group_fairness.groups[0].ppv) is not None:
        text += f" This score has {ppv:.1%}."
    return text


def _verdict(card: Card) -> str:
    if card.verdict == "no_model":
        return (
            "NO SCORE WAS AUDITED. The data has outcomes but no risks, so this card shows only what the ceilings ask "
            "of a model."
        )
    if card.verdict == "breach":
        groups = len({(check.column, check.group) for check in card.breaches})
        return f"BREACH. The score goes over the committee's ceilings in {counted(groups, 'group')}."
    if card.verdict == "incomplete":
        return "INCOMPLETE. No breach was found, but some ceilings could not be checked, so this is not a pass."
    return (
        "WITHIN THE CEILINGS. Every audited group's estimates meet them. Read on before deciding: the ceilings do not "
        "cover everything."
    )


def _breach(check: Check) -> str:
    figure = Column("", "value", BY_METRIC[check.metric].form).text(flat(check))
    if check.metric == "ece":
        excess = f"{check.ceiling:g} by {check.margin:.4f}"
    else:
        excess = f"{percent(check.ceiling)} by {check.margin * 100:.{1 if check.margin >= 0.001 else 3}f} points"
    few = f" This rests on only {counted(check.patients, 'patient')}." if check.patients < MIN_PATIENTS else ""
    return f"{title(check.column, check.group)}: {_ERRORS[check.metric]} {figure}, over the ceiling of {excess}.{few}"


def _unchecked(card: Card) -> list[str]:
    who: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in card.unchecked:
        who[each.metric, each.reason].append(
            heading(each.column) if each.group is None else title(each.column, each.group)
        )
    return [
        f"The ceiling on {_ERRORS[metric]}, for {some(names)}: {reason}." for (metric, reason), names in who.items()
    ]


def _findings(layers: Layers) -> list[Block]:
    blocks: list[Block] = []
    untested = [name for name, (_, layer) in zip(_TESTS, layers, strict=True) if not layer.comparisons]
    # Each layer's first findings lead, so that one layer cannot crowd out the rest.
    ranked = [(at, finding.text) for _, layer in layers for at, finding in enumerate(layer.findings)]
    texts = list(dict.fromkeys(text for _, text in sorted(ranked, key=lambda each: each[0])))
    if (index := layers.layer_1_discriminative.sci_detail) and index.is_high:
        texts.insert(
            0,
            f"Much of what predicts sepsis here differs between sites (spurious correlation index {index.index:.2f}).",
        )
    if texts:
        blocks += [
            Text("Apart from the ceilings, these findings stand out:"),
            *_listed(texts, "Sections 1 to 5 have them all"),
        ]
    elif len(untested) < len(_TESTS):
        blocks.append(Text("Apart from the ceilings, nothing that could be tested stands out beyond chance."))
    if untested:
        blocks.append(Text(f"Not tested, for want of data: {'; '.join(untested)}."))
    return blocks


def _listed(items: list[str], where: str) -> list[Block]:
    more = len(items) - _MOST_LISTED
    return [Bullets([*items[:_MOST_LISTED], *([f"And {more:,} more. {where}."] if more > 0 else [])])] if items else []
