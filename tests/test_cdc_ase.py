import pytest
from admissions import admission, labels
from charts import at

from tocsin.errors import InputError

HOME = {"discharged_at": 900, "disposition": "home", "admitted_at": 0}


def day(number, hour=12):
    """The hours from the start to this time of this hospital day."""
    return (number - 1) * 24 + hour - 8


def doses(name, *days, route="IV"):
    return [{"name": name, "route": route, "start": day(number, 14)} for number in days]


def infusion(name, start, stop, **more):
    return {"name": name, "start": start, "stop": stop, **more}


def blood(number, **more):
    return {"name": "blood culture", "time": day(number), **more}


COURSE = doses("cefepime", 6, 7, 8, 9)
LACTATE = [(day(6, 13), "lactate", 2)]


def label(values=LACTATE, drugs=COURSE, cultures=None, changes=None, **facts):
    shard = admission(values, drugs=drugs, cultures=cultures or [blood(6)], **HOME | facts)
    return labels("cdc-ase", shard, **changes or {})[0]


def test_an_event_carries_its_evidence():
    assert label(cultures=[blood(6, positive=True)]) == {
        "stay_id": "s0",
        "septic": True,
        "onset": at(day(6)),
        "suspicion_time": at(day(6)),
        "present_on_admission": False,
        "culture_time": at(day(6)),
        "antibiotic_time": at(day(6, 14)),
        "onset_type": "hospital",
        "culture": "blood culture",
        "culture_positive": True,
        "antibiotic": "cefepime",
        "antimicrobials": "cefepime",
        "antimicrobial_days": 4,
        "organs": "lactate",
        "organ_time": at(day(6, 13)),
        "criteria": "lactate 2",
        "note": None,
    }


@pytest.mark.parametrize(
    ("drugs", "septic"),
    [
        (doses("cefepime", 6, 7, 8), False),
        (doses("cefepime", 4, 5, 6, 7), True),
        (doses("cefepime", 8, 9, 10, 11), True),
        (doses("cefepime", 9, 10, 11, 12), False),
        (doses("cefepime", 3, 4, 5, 6, 7, 8, 9), False),
        (doses("cefepime", 3, 5, 6, 7, 8), False),
        (doses("cefepime", 3, 6, 7, 8, 9), True),
        (doses("levofloxacin", 6, 8, 10), True),
        (doses("levofloxacin", 6, 8), False),
        (doses("levofloxacin", 6, 9, 10), False),
        (doses("cefepime", 6, 7) + doses("levofloxacin", 8, 9, route="PO"), True),
        (doses("cefepime", 8) + doses("meropenem", 9, 10, 11), True),
        (doses("cefepime", 6, 7) + doses("meropenem", 9, 10), False),
        (doses("cefepime", 6) + doses("meropenem", 2, 3, 4, 5, 6, 7, 8, 9), False),
        (doses("levofloxacin", 6, 7, 8, 9, route="PO"), False),
        (doses("levofloxacin", 6, 7, 8, 9, route="PO") + doses("cefepime", 9), False),
        (doses("ceftriaxone", 6, 7, 8, 9, route="IM"), True),
        (doses("ceftriaxone", 6, 7, 8, 9, route=None), True),
        (doses("micafungin", 6, 7, 8, 9), True),
        (doses("cefepime", 6) + doses("tobramycin", 7, 8, 9, route="inhaled"), False),
        (doses("ciprofloxacin", 3, 4, 5, route="PO") + doses("ciprofloxacin", 6, 7, 8, 9), False),
        (doses("vancomycin", 3, 4, 5, route="PO") + doses("vancomycin", 6, 7, 8, 9), True),
        ([infusion("cefepime", day(6, 23), day(9, 1))], True),
    ],
)
def test_qualifying_antimicrobial_days(drugs, septic):
    assert label(drugs=drugs)["septic"] is septic


@pytest.mark.parametrize("culture", [{"name": "urine culture"}, {"cancelled": True}])
def test_it_takes_a_blood_culture(culture):
    assert label(cultures=[blood(6, **culture)])["septic"] is False


@pytest.mark.parametrize(
    ("facts", "septic"),
    [
        ({"disposition": "died", "discharged_at": day(8)}, True),
        ({"disposition": "died", "discharged_at": day(9)}, False),
        ({"disposition": "hospice", "discharged_at": day(7, 20)}, True),
        ({"disposition": "acute hospital", "discharged_at": day(8)}, True),
        ({"disposition": "home", "discharged_at": day(8)}, False),
        ({"comfort_care_at": day(8)}, True),
        ({"comfort_care_at": day(9)}, False),
        ({"comfort_care_at": day(2)}, False),
        ({"disposition": None, "discharged_at": None, "stays": [(0, day(8))]}, None),
        ({"disposition": None, "discharged_at": None, "stays": [(0, day(9))]}, False),
    ],
)
def test_a_course_cut_short(facts, septic):
    found = label(drugs=doses("cefepime", 6, 7), **facts)
    assert found["septic"] is septic
    assert (found["note"] is None, found["onset"] is None) == (septic is False, not septic)


def test_an_order_does_not_count_after_discharge():
    assert label(drugs=[infusion("cefepime", day(6), day(12))], discharged_at=day(7))["septic"] is False


@pytest.mark.parametrize(
    ("variable", "series", "organs"),
    [
        ("lactate", {6: 1.9}, None),
        ("lactate", {3: 5, 9: 5}, None),
        ("lactate", {8: 5}, "lactate"),
        ("creatinine", {5: 0.4, 7: 0.8}, "renal"),
        ("creatinine", {5: 0.4, 7: 0.79}, None),
        ("creatinine", {5: 1, 7: 1.8}, "renal"),  # eGFR is halved at 1.78 times.
        ("creatinine", {5: 1, 7: 1.75}, None),
        ("creatinine", {1: 1, 7: 3}, None),  # Hospital onset takes its baseline from the window.
        ("bilirubin", {5: 1, 7: 2}, "liver"),
        ("bilirubin", {5: 0.5, 7: 1.9}, None),
        ("bilirubin", {5: 2, 7: 3.9}, None),
        ("platelets", {5: 198, 7: 99}, "coagulation"),
        ("platelets", {5: 300, 7: 100}, None),
        ("platelets", {5: 150, 7: 80}, None),
        ("platelets", {5: 99, 7: 20}, None),
        ("ventilated", {5: 0, 6: 1}, "respiration"),
        ("ventilated", {3: 1, 4: 1, 5: 1, 6: 1}, None),
        ("ventilated", {3: 1, 4: 0, 5: 1}, "respiration"),
    ],
)
def test_organ_dysfunction(variable, series, organs):
    found = label([(day(number), variable, value) for number, value in series.items()])
    assert (found["septic"], found["organs"]) == (organs is not None, organs)


def test_exclusions_and_options():
    assert label([(day(5), "creatinine", 2), (day(7), "creatinine", 8)], codes=["N18.6"])["septic"] is False
    assert label(changes={"lactate_at_least": None})["septic"] is False
    assert label(age=17.0)["septic"] is None
    with pytest.raises(InputError, match="levophed is not an ingredient"):
        label(changes={"vasopressors": ["levophed"]})


@pytest.mark.parametrize(
    ("drugs", "criteria"),
    [
        ([infusion("levophed", day(6), day(7))], "new norepinephrine"),
        ([infusion("levophed", day(3), day(7))], None),
        ([infusion("levophed", day(3), day(7)), infusion("vasopressin", day(6), day(7))], "new vasopressin"),
        ([infusion("phenylephrine", day(6), None, dose_unit="mcg")], None),
        ([infusion("phenylephrine", day(6), None, dose_unit="mcg/min")], "new phenylephrine"),
        ([infusion("dobutamine", day(6), day(7))], None),
        ([infusion("levophed", day(6), day(7), is_order=True)], None),
        ([infusion("levophed", day(7, 10), day(7, 11))], None),
        ([infusion("levophed", day(7, 10), day(7, 18))], "new norepinephrine"),
    ],
)
def test_vasopressors(drugs, criteria):
    stays = [(0, day(7, 9), "Ward"), (day(7, 9), day(7, 13), "Operating Room 2"), (day(7, 13), 900, "ICU")]
    shard = admission([], drugs=COURSE + drugs, cultures=[blood(6)], stays=stays, **HOME)
    assert labels("cdc-ase", shard)[-1]["criteria"] == criteria


@pytest.mark.parametrize(("first", "kind"), [(2, "community"), (3, None)])
def test_community_onset_takes_the_best_value_of_the_whole_admission(first, kind):
    values = [(day(first), "creatinine", 3), (day(20), "creatinine", 1)]
    found = label(values, doses("cefepime", *range(first, first + 4)), [blood(first)])
    assert (found["onset_type"], found["criteria"]) == (kind, kind and "creatinine 3 (baseline 1)")


def test_onset_is_the_first_criterion():
    early = [(day(4), "lactate", 3)]
    assert label(early)["onset"] == at(day(4))
    assert label(early, changes={"onset_at": "suspicion"})["onset"] == at(day(6))


def test_an_event_lasts_14_days_and_hides_those_that_begin_in_them():
    starts = (6, 16, 26)
    shard = admission(
        [(day(start), "lactate", 3) for start in starts],
        drugs=doses("cefepime", *(start + n for start in starts for n in range(4))),
        cultures=[blood(start) for start in starts],
        stays=[(0, day(3)), (day(3), day(8)), (day(19), day(20)), (day(21), day(23)), (day(24), day(30))],
        **HOME,
    )
    assert [(row["septic"], row["onset"], row["present_on_admission"]) for row in labels("cdc-ase", shard)] == [
        (False, None, False),
        (True, at(day(6)), False),
        (True, at(day(6)), True),
        (False, None, False),
        (True, at(day(26)), False),
    ]


def test_days_turn_at_the_hospitals_midnight():
    late = [(day(9, 2), "lactate", 3)]
    assert label(late)["septic"] is False
    assert label(late, changes={"calendar_timezone": "America/New_York"})["septic"] is True
