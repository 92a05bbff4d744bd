# The CDC's Adult Sepsis Event (Hospital Toolkit for Adult Sepsis Surveillance, 2018): a blood culture, a run of
# antimicrobial days, and organ dysfunction. Days are calendar days. docs/definitions-insight-cdc.md explains choices.
family: cdc_ase

# A blood culture, whatever it grew, opens a window of this many days before and after its own.
window_days: 2
cancelled_cultures_count: false

# Qualifying antimicrobial days: this many in a row, the first of them in the window.
antimicrobial_days: 4
antimicrobial_classes: [antibacterial, antifungal, antiviral]
not_antimicrobials: [mupirocin, neomycin]          # Not absorbed, whatever route is written.
routes: [intravenous, intramuscular, enteral]      # A drug with no route counts as intravenous.
parenteral_routes: [intravenous, intramuscular]    # One drug that is new in the window must be given so.
another_drug_by_mouth: [vancomycin]                # For the rest, a change of route is not a new drug.
new_after_days: 2                                  # Each drug of the run was not given in this many days before.
bridged_gap_days: 1                                # Between doses of the same drug.
# Fewer days do if the doses run until the day of one of these, or this many days before it.
cut_short_by: [died, comfort care, hospice, transfer]
cut_short_within_days: 1

# Organ dysfunction: any one of the following, in the window.

# An infusion of one of these that was not running the day before, outside the operating room.
vasopressors: [norepinephrine, dopamine, epinephrine, phenylephrine, vasopressin]
vasopressor_new_after_days: 1
vasopressor_orders_count: false   # Many are ordered in case of need. Say true if your data has only orders.
operating_room_units: [operating room, operating theatre, theatre, theatres, OR]   # Words in a stay's unit.

# Invasive ventilation, after this many days without it.
ventilation_new_after_days: 1

# The baseline is the admission's best value or, for hospital onset, the window's.
creatinine_rise: 2                # Times the baseline,
egfr_fall: 0.5                    # or eGFR (CKD-EPI 2021) down to this share of it; null leaves eGFR out.
end_stage_renal_codes: {icd9: ["585.6"], icd10: [N18.6]}   # With one of these, neither counts.

bilirubin_at_least: 2             # mg/dL, and
bilirubin_rise: 2                 # times the baseline.

platelets_below: 100              # 10^3/µL, and
platelets_fall: 0.5               # down to this share of a baseline
platelets_baseline_at_least: 100  # of at least this.

lactate_at_least: 2               # mmol/L. Optional in the toolkit: null leaves it out.

# `first criterion` is the earliest of the culture, the first dose and the organ dysfunction. `suspicion` is the
# earlier of the first two.
onset_at: first criterion
hospital_onset_from_day: 3        # The day of admission is day 1.
repeat_after_days: 14             # For this long after an onset no new event counts, and a new stay arrives septic.
present_on_admission_hours: 4     # An onset before the stay, or up to this long into it.
minimum_age: 18                   # Anyone younger is left unlabelled.
# If the cohort's times are UTC, name the hospital's zone here, so that days turn at its midnight.
calendar_timezone: null
