from dataclasses import replace

import pytest
from charts import at
from patients import admission, course, culture, dose, every

from tocsin import api


def failing_from(hour):
    """SOFA is 0, and then 2."""
    return [*every(1, 0, hour - 1, "platelets", 250), *every(1, hour, 200, "platelets", 80)]


def label(drugs, cultures, readings=None, definition="sepsis3", **stay):
    cohort = admission(failing_from(20) if readings is None else readings, drugs, cultures, **stay)
    return api.label(cohort, definition=definition).row(0, named=True)


@pytest.mark.parametrize("definition", ["sepsis3", "sepsis3-mimic", "sepsis3-challenge"])
@pytest.mark.parametrize(
    ("antibiotic", "taken", "suspicion"),
    [(10, 20, 10), (71, 0, 0), (73, 0, None), (0, 25, None), (0, 24, 0), (2, -9, -9)],
)
def test_suspicion(definition, antibiotic, taken, suspicion):
    found = label([course(antibiotic)], [culture(taken)], failing_from(2), definition)
    assert found["suspicion_time"] == (None if suspicion is None else at(suspicion))
    assert found["septic"] is (suspicion is not None)


@pytest.mark.parametrize(
    ("definition", "rise", "onset"),
    [("sepsis3", 20, 10), ("sepsis3-mimic", 20, 20), ("sepsis3-challenge", 20, 10), ("sepsis3-challenge", 7, 7)],
)
def test_onset_follows_the_definition_and_both_times_are_evidence(definition, rise, onset):
    found = label([course(10)], [culture(12, positive=True)], failing_from(rise), definition)
    assert (found["onset"], found["suspicion_time"], found["sofa_time"]) == (at(onset), at(10), at(rise))
    evidence = [found[key] for key in ("culture", "culture_time", "culture_positive", "antibiotic", "organs")]
    assert evidence == ["Blood culture", at(12), True, "Meropenem", "coagulation 2"]
    assert found["present_on_admission"] is False


@pytest.mark.parametrize("hour", [30, 60])
def test_a_constant_sofa_is_sepsis_only_for_mimic(hour):
    case = [course(hour)], [culture(hour + 1)], every(1, 0, 200, "platelets", 40)
    assert label(*case, "sepsis3-mimic")["septic"] is True
    assert label(*case, "sepsis3")["septic"] is False


def test_the_windows_differ():
    case = [course(40)], [culture(41)], failing_from(60)
    assert (label(*case)["septic"], label(*case, "sepsis3-challenge")["septic"]) == (True, False)
    assert label([course(40)], [culture(41)], failing_from(65))["septic"] is False


def test_sepsis_on_admission_is_never_a_control_and_never_scored_against():
    cohort = admission(every(1, 0, 200, "platelets", 40), [course(3)], [culture(2)])
    assert api.label(cohort).select("septic", "present_on_admission").row(0) == (True, True)
    assert api.label(cohort, definition="sepsis3-challenge").select("onset", "sofa_time").row(0) == (at(1), at(1))
    scores = api.score(cohort)
    assert "label" not in scores.columns
    assert scores["present_on_admission"].all()


OTHER_TREATMENT = [course(150, 200)]  # So that the site has intravenous antibiotics.


@pytest.mark.parametrize(
    ("drugs", "septic"),
    [
        ([dose(hour) for hour in (10, 34, 58)], True),
        ([course(10, 24), course(36, 40, "Vancomycin")], True),
        ([course(10, route=None)], True),
        ([dose(10)], False),
        ([course(10, 48)], False),
        ([dose(hour) for hour in (10, 60, 110)], False),
        ([course(10, route="PO")], False),
        ([course(10, name="Gentamicin eye ointment", route=None)], False),
        ([course(10, prophylactic=True)], False),
        ([course(10, name="Fluconazole")], False),
        ([course(-40, 49), course(10)], False),
    ],
)
def test_what_counts_as_treatment(drugs, septic):
    assert label([*drugs, *OTHER_TREATMENT], [culture(11)])["septic"] is septic


@pytest.mark.parametrize(
    ("ending", "septic", "course_was"),
    [
        ({"discharged_at": 30, "disposition": "DIED"}, True, "cut short"),
        ({"discharged_at": 30, "disposition": "Hospice"}, True, "cut short"),
        ({"discharged_at": 30, "disposition": "ACUTE HOSPITAL"}, True, "cut short"),
        ({"discharged_at": 30, "disposition": "Home"}, False, None),
        ({}, None, "unfinished"),
    ],
)
def test_a_course_that_ends_with_the_data(ending, septic, course_was):
    readings = [row for row in failing_from(20) if row[0] <= 30]
    found = label([dose(10), dose(22)], [culture(11)], readings, hours=30, **ending)
    assert (found["septic"], found["course"]) == (septic, course_was)


def test_kinds_of_culture():
    elsewhen = culture(190)
    assert label([course(10)], [culture(11, "Urine"), elsewhen])["septic"] is False
    assert label([course(10)], [culture(11, "Urine")], definition="sepsis3-mimic")["septic"] is True
    cancelled = [culture(11, cancelled=True, positive=True), elsewhen]
    assert label([course(10)], cancelled)["septic"] is False
    assert label([course(10)], cancelled, definition="sepsis3-mimic")["culture_positive"] is False
    # The stay starts at 08:00, so hour -8 is that day's midnight.
    assert label([course(10)], [culture(-8, date_only=True)])["suspicion_time"] == at(10)


def test_a_site_with_no_cultures_is_offered_antibiotics_alone():
    cohort = admission(failing_from(20), [dose(10), dose(18)], discharged_at=200)
    with pytest.raises(api.InputError, match=r"no blood cultures.*--definition sepsis3-antibiotics"):
        api.label(cohort)
    assert api.label(cohort, definition="sepsis3-antibiotics")["onset"].item() == at(10)
    assert label([dose(10)], [], definition="sepsis3-antibiotics")["septic"] is False


def test_one_site_among_several_without_cultures_gets_no_controls():
    with_cultures = admission(failing_from(20), [course(10)], [culture(11)], site="north")
    without = admission(failing_from(20), [course(10)], site="south", stay_id="t")
    labels = api.label(replace(without, loaders=[*with_cultures.loaders, *without.loaders]))
    assert labels.select("septic", "note").rows() == [(True, None), (None, "its site records no blood cultures")]


def test_a_users_own_variant(write):
    variant = write("based_on: sepsis3\nculture: any\ncourse_days: 0\n", "ours.yaml")
    assert label([dose(10)], [culture(11, "Urine")], definition=variant)["septic"] is True
    with pytest.raises(api.InputError, match=r"ours\.yaml: culture: .*; hours_after: .*; colour: "):
        label([], [], definition=write("culture: wound\nhours_after: -1\ncolour: red\n", "ours.yaml"))
    with pytest.raises(api.InputError, match="is not a definition"):
        label([], [], definition="sepsis4")


def test_scores_carry_the_episode():
    scores = api.score(admission([*failing_from(20), (13, "lactate", 3)], [course(14)], [culture(12)]))
    hours = scores.select("onset_hour", "suspicion_hour", "culture_hour", "antibiotic_hour", "lactate_hour").unique()
    assert hours.rows() == [(12, 12, 12, 14, 13)]
    assert scores.filter(label=1)["hour"].min() == 6


@pytest.mark.parametrize(("first", "step", "hour"), [(1, 25, 60), (5, 12, 29)])
def test_a_gap_in_charting_is_no_rise(first, step, hour):
    readings = [*every(1, 0, 200, "map", 85), *every(step, first, 200, "creatinine", 4)]
    assert label([course(hour + 1)], [culture(hour)], readings)["septic"] is False


def test_an_organ_first_assessed_late_was_normal_before():
    assert label([course(18)], [culture(17)], [(20, "creatinine", 4)])["septic"] is True


def test_no_measure_of_organ_function_is_never_no_sepsis():
    with pytest.raises(api.InputError, match="no measures of organ function"):
        label([course(10)], [culture(11)], every(1, 0, 200, "map", 60))


@pytest.mark.parametrize(
    ("name", "route"),
    [
        ("Ceftriaxone 2g OD", "IV"),
        ("Meropenem as directed", "IV via saline lock"),
        ("Vancomycin (dose by level)", None),
    ],
)
def test_words_around_a_drug_do_not_hide_it(name, route):
    assert label([course(10, name=name, route=route)], [culture(11, "BLOOD_CULTURE")])["septic"] is True


def test_drugs_given_together_are_one_dose():
    assert label([dose(10), dose(10.1, "Gentamicin")], [], definition="sepsis3-antibiotics")["septic"] is False


def test_an_order_with_no_stop_leaves_the_stay_unlabelled():
    assert label([dose(10, is_order=True)], [culture(11)])["septic"] is None


def test_until_hides_what_came_later():
    cohort = admission(failing_from(45), [course(30)], [culture(29)], hours=39)
    assert api.score(cohort)["label"].max() == 1
    assert "label" not in api.score(cohort, until="2026-03-15").columns


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("stay_id,onset\ns,2027-03-14 20:00", "7 days outside the stay"),
        ("stay_id,sepsis,onset\ns,1,", "has no onset"),
        ("stay_id,sepsis,onset\ns,0,2026-03-14 20:00", "is not septic"),
        ("stay_id,onset,sepsis_onset\ns,2026-03-14 20:00,", "Remove one"),
        ("stay_id,onset\ns,2026-03-14 20:00Z", "another clock"),
        ("stay_id,onset\nt,2026-03-14 20:00", "none of its stays"),
    ],
)
def test_a_wrong_file_of_labels_is_refused(write, content, cause):
    with pytest.raises(api.InputError, match=rf"labels\.csv.*{cause}"):
        api.score(admission(), labels=write(content, "labels.csv"))
