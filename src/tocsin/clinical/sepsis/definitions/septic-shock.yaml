# InSight's "septic shock" (Mao et al., BMJ Open 2018, "Gold Standards"): the admission's code, lasting hypotension,
# and fluid resuscitation. sepsis2.yaml explains the first four settings after `condition`.
family: insight
condition: septic shock

codes: {icd9: ["785.52"], icd10: [R65.21]}
related_codes: {}
uncoded_admissions: unknown
present_on_admission_hours: 4

sbp_below: 90              # mmHg, in every reading
hypotension_minutes: 30    # from a first low reading to one at least this much later,
hypotension_gap_hours: 2   # with no longer than this between one reading and the next.

fluid_ml_per_kg: 20        # At least this much intravenous fluid,
fluid_ml: 1200             # or this much whatever the weight,
fluid_within_hours: 24     # within this long.

# The paper takes the earlier of hypotension and resuscitation. The other choices are `later` and `hypotension`.
onset_at: earlier
