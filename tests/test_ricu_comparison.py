"""Every count in docs/comparison-with-ricu.md is worked out here, and looked for in that page's tables."""

from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
import ricu_rules
import yaml
from demos import copy_of, read_whole, table

from tocsin import api
from tocsin.clinical.sofa import ORGANS, RULE_SETS, sofa_in_hindsight
from tocsin.cohort import Cohort
from tocsin.errors import InputError

PAGE = (Path(__file__).parents[1] / "docs" / "comparison-with-ricu.md").read_text()

DEMOS = {"mimic_demo": "mimic-iii-demo", "eicu_demo": "eicu-demo"}

INPUTS = {
    "respiration": ["pao2", "fio2", "ventilated"],
    "coagulation": ["platelets"],
    "liver": ["bilirubin"],
    "cardiovascular": ["map", "sbp", "dbp", "weight"],
    "cns": ["gcs", "gcs_eye", "gcs_verbal", "gcs_motor", "intubated", "ventilated"],
    "renal": ["creatinine", "urine_output", "irrigant_in", "irrigant_out", "heart_rate"],
}

OURS, THEIRS = pl.col("ours"), pl.col("theirs")


def assert_stated(heading, rows):
    """The page's table under the heading has these counts, in this order, after each row's words."""
    section = PAGE.split(f"# {heading}\n")[1].split("\n#")[0]
    lines = [line.strip("|").split("|")[1:] for line in section.splitlines() if line.startswith("|")][2:]
    assert [[int(cell.replace(",", "")) for cell in cells] for cells in lines] == rows, f"{heading}: {rows}"


@pytest.fixture(scope="module")
def reference(data):
    return lambda name: pl.read_csv(data("reference/ricu") / name, infer_schema=False)


@pytest.fixture(scope="module")
def unfiltered_mimic(data, tmp_path_factory):
    """The demo as if every blood gas were arterial, and no infusion had been rewritten."""
    source = data("mimic-iii-demo")
    labs = table(source, "labevents")
    arterial = labs.filter(itemid="50821").with_columns(itemid=pl.lit("50800"), value=pl.lit("ART"))
    inputs = table(source, "inputevents_mv").with_columns(statusdescription=pl.lit("Changed"))
    folder = tmp_path_factory.mktemp("unfiltered")
    return read_whole(copy_of(source, folder, labevents=pl.concat([labs, arterial]), inputevents_mv=inputs))[1]


class Comparison:
    """One organ on one demo, in the admissions that have one stay."""

    def __init__(self, shard, ricu, organ):
        stays = shard.stays.filter(pl.col("admission_id").is_unique())
        self.shard = replace(shard, stays=stays, events=shard.events.filter(pl.col("variable").is_in(INPUTS[organ])))
        # ricu numbers an hour by its start, and we by its end.
        stay, hour, *organs = map(pl.col, ricu.columns)
        self.ricu = ricu.select(
            stay_id=stay, hour=hour.cast(pl.Int32) + 1, theirs=organs[ORGANS.index(organ)].cast(int)
        )
        self.organ, self.rules, self.is_wide = organ, RULE_SETS["tocsin"], False

    def differing(self, condition=True):
        shard, points = self.shard, pl.col(self.organ)
        if self.is_wide:
            # ricu's hour takes in its start and not its end, and its window is that hour and the 24 before.
            shard = replace(shard, stays=shard.stays.with_columns(pl.col("time_zero") - pl.duration(microseconds=1)))
            points = pl.max_horizontal(points, points.shift().over("stay_id"))
        hours = sofa_in_hindsight(shard, self.rules, 1, 0).with_columns(ours=points).filter(pl.col("hour") > 0)
        self.hours = hours.join(self.ricu, on=["stay_id", "hour"]).with_columns(unscored=THEIRS.is_null())
        return self.hours.with_columns(OURS.fill_null(0), THEIRS.fill_null(0)).filter(OURS != THEIRS, condition).height

    def widened(self):
        self.is_wide = True
        return self.differing()

    def changed(self, change):
        self.shard = change(self.shard)
        return self.differing()

    def ruled(self, **rules):
        self.rules = replace(self.rules, **rules)
        return self.differing()


@pytest.mark.parametrize("organ", ORGANS)
def test_sofa_differs_as_the_page_says(organ, data, reference, unfiltered_mimic):
    columns, compared = [], []
    for demo, folder in DEMOS.items():
        sofa = Comparison(read_whole(data(folder))[1], reference(f"{demo}_sofa_hourly.csv.gz"), organ)
        unfiltered = unfiltered_mimic if demo == "mimic_demo" else sofa.shard
        columns.append([sofa.differing(), sofa.widened(), *further_steps(sofa, unfiltered)])
        compared.append(sofa.hours.height)
    assert_stated("SOFA", [compared])
    assert_stated("CNS" if organ == "cns" else organ.title(), [list(row) for row in zip(*columns, strict=True)])


def further_steps(sofa, unfiltered):
    if sofa.organ == "respiration":
        gases = unfiltered.events.filter(pl.col("variable").is_in(INPUTS["respiration"]))
        yield sofa.changed(lambda shard: replace(shard, events=gases))
        yield sofa.changed(ricu_rules.without_fractional_fio2)
        yield sofa.changed(ricu_rules.without_low_pao2)
        yield sofa.changed(ricu_rules.with_room_air)
        yield sofa.differing(pl.min_horizontal(OURS, THEIRS) < 2)
    elif sofa.organ == "coagulation":
        yield sofa.differing(~pl.col("unscored"))
    elif sofa.organ == "cardiovascular":
        yield sofa.changed(lambda shard: replace(shard, drugs=unfiltered.drugs))
        yield sofa.changed(ricu_rules.without_unitless_rates)
        yield sofa.changed(ricu_rules.with_usual_concentrations)
        yield sofa.changed(ricu_rules.without_brief_infusions)
        yield sofa.differing(pl.max_horizontal(OURS, THEIRS) > 1)
    elif sofa.organ == "cns":
        yield sofa.ruled(intubated="normal")
        yield sofa.differing(~pl.col("unscored"))
        yield sofa.differing(~pl.col("unscored") & (OURS < THEIRS))
    elif sofa.organ == "renal":
        yield sofa.changed(ricu_rules.with_no_urine_between_entries)
        yield sofa.differing(pl.max_horizontal(OURS, THEIRS) < 3)


@pytest.fixture
def label(data, tmp_path):
    def label(folder, settings, change_drugs=lambda drugs: drugs):
        provenance, shard = read_whole(data(folder))
        needed = pl.col("variable").is_in([name for names in INPUTS.values() for name in names])
        shard = replace(shard, events=shard.events.filter(needed), drugs=change_drugs(shard.drugs))
        (tmp_path / "variant.yaml").write_text(yaml.safe_dump(settings))
        return api.label(Cohort(provenance, [lambda: shard]), definition=tmp_path / "variant.yaml")

    return label


def septic(labels):
    return set(labels.filter("septic")["stay_id"])


def overlap(labels, theirs):
    return [len(septic(labels) & theirs), len(septic(labels) - theirs), len(theirs - septic(labels))]


def remaining(labels, by_level, theirs, suspected):
    only_ours, only_theirs = septic(labels) - theirs, theirs - septic(labels)
    with_rise = septic(labels.drop_nulls("sofa_baseline"))
    unlabelled = set(labels.filter(pl.col("septic").is_null())["stay_id"])
    kinds = [
        only_ours - suspected,
        only_ours & suspected - with_rise,
        only_ours & suspected & with_rise,
        only_theirs & unlabelled,
        only_theirs & septic(by_level) - unlabelled,
        only_theirs - septic(by_level) - unlabelled,
    ]
    return [[len(stays)] for stays in kinds]


def test_mimic_labels_differ_as_the_page_says(label, reference):
    theirs, suspected = (set(reference(f"mimic_demo_{name}.csv").to_series()) for name in ("sep3_default", "susp_inf"))
    settings, rows = {"based_on": "sepsis3"}, []
    for change in [{}, {"culture": "any"}, {"course_days": 0}, {"antibiotic_route": "any"}, {"new_after_hours": None}]:
        settings |= change
        labels = label("mimic-iii-demo", settings)
        rows.append(overlap(labels, theirs))
    assert_stated("MIMIC-III labels", rows)
    by_level = label("mimic-iii-demo", settings | {"sofa": "level"})
    assert_stated("What is left in MIMIC-III", remaining(labels, by_level, theirs, suspected))


def test_eicu_labels_with_cultures_are_refused_as_the_page_says(label, reference):
    with pytest.raises(InputError, match=r"no site with all of blood cultures, intravenous.*sepsis3-antibiotics"):
        label("eicu-demo", {"based_on": "sepsis3"})
    theirs = set(reference("eicu_demo_sep3_default.csv").to_series())
    assert f"ricu's default finds {len(theirs)} septic stay" in PAGE


def test_eicu_labels_without_cultures_differ_as_the_page_says(label, reference):
    names = ("sep3_abx2_or_poscult", "susp_inf")
    theirs, suspected = (set(reference(f"eicu_demo_{name}.csv").to_series()) for name in names)

    def named(drugs):
        return drugs.remove(pl.col("name").str.contains("HICL"))

    def single_doses(drugs):
        return named(drugs).with_columns(stop=pl.when(~pl.col("is_order")).then("stop"))

    base = {"based_on": "sepsis3-antibiotics"}
    loose = base | {"new_after_hours": None, "course_gap_hours": 24}
    steps = [(base,), (base, named), (base, single_doses), (loose, single_doses)]
    labels = [label("eicu-demo", *step) for step in steps]
    assert_stated("eICU labels without cultures", [overlap(each, theirs) for each in labels])
    by_level = label("eicu-demo", loose | {"sofa": "level"}, single_doses)
    assert_stated("What is left in eICU", remaining(labels[-1], by_level, theirs, suspected))
