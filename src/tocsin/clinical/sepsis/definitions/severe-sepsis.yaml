# InSight's "severe sepsis" (Mao et al., BMJ Open 2018, "Gold Standards"): the admission's code, with onset when
# the SIRS criteria of sepsis2.yaml and any one of the organ criteria below are first met together.
based_on: sepsis2
condition: severe sepsis

codes: {icd9: ["995.92"], icd10: [R65.20, R65.21]}
related_codes: {icd9: ["785.52"]}

lactate_above: 2           # mmol/L
sbp_below: 90              # mmHg
platelets_below: 100       # 10^3/µL
inr_above: 1.5

# The paper has "< 0.5 mL/kg, over two hours". It is read as a rate, as in the consensus definitions.
urine_below_ml_per_kg_per_hour: 0.5
urine_for_hours: 2         # The rate is taken between two entries at least this far apart,
urine_longest_hours: 8     # and at most this far: a longer gap is likelier to be missing entries.
urine_only_after_fluids: true
# Fluid resuscitation, as in septic-shock.yaml. It counts for `fluid_within_hours` afterwards.
fluid_ml_per_kg: 20
fluid_ml: 1200
fluid_within_hours: 24

# The paper names the conditions below, but gives no codes for them.
creatinine_above: 2        # mg/dL, unless the admission has chronic kidney disease or dialysis:
chronic_kidney_codes: {icd9: ["585", "586", V45.1, V56], icd10: [N18, N19, Z49, Z99.2]}

bilirubin_above: 2         # mg/dL, unless it has chronic liver disease or cirrhosis:
chronic_liver_codes: {icd9: ["571"], icd10: [K70, K71.7, K72.1, K73, K74, K75.4, K75.81, K76.0]}

pao2_fio2_with_pneumonia_below: 200
pneumonia_codes:
  icd9: ["480", "481", "482", "483", "484", "485", "486", "487.0", "507.0", "997.31"]
  icd10: [J09.X1, J10.0, J11.0, J12, J13, J14, J15, J16, J17, J18, J69.0, J95.851]

# Without pneumonia the paper also asks for acute kidney injury. Set the codes to null to ask for nothing more.
pao2_fio2_without_pneumonia_below: 250
acute_injury_codes: {icd9: ["584"], icd10: [N17]}
