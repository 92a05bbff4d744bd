# InSight's "sepsis" (Mao et al., BMJ Open 2018, "Gold Standards"): the admission's code says whether, and the first
# time that two SIRS criteria are met together says when. docs/definitions-insight-cdc.md gives the reasons for choices.
family: insight
condition: sepsis

# An ICD code stands for every code that begins with it. Quote codes that look like numbers. `snomed` may be listed too.
codes: {icd9: ["995.91"], icd10: [A40, A41]}
# These do not make a case, but a stay that has one and is labelled not septic says so in its note.
related_codes: {icd9: ["038", "995.92", "785.52"], icd10: [R65.2]}
# An admission with no code at all has not been coded yet. Say "not septic" if your table lists only sepsis codes.
uncoded_admissions: unknown
# An onset before the stay, or up to this long into it, is present on admission.
present_on_admission_hours: 4

sirs_criteria: 2           # Of the four below. Band forms are not among the paper's.
together_within_hours: 1   # The criteria are measured less than this far apart.

heart_rate_above: 90       # 1. /min
temperature_above: 38      # 2. °C
temperature_below: 36
resp_rate_above: 20        # 3. /min, or
paco2_below: 32            #    mmHg
wbc_above: 12              # 4. 10^3/µL
wbc_below: 4
