# MEDS fixes only the codes for birth and death. The rest follow MIMIC-IV's conversion, or name a vocabulary.

# The first kind whose pattern fits a code, or else one of its parent codes, is the code's. The group in brackets is
# its detail: a unit of care, an item, a drug.
kinds:
  birth: '^MEDS_BIRTH'
  death: '^MEDS_DEATH'
  sex: '^(?:GENDER|SEX)/+(.+)'
  admission: '^HOSPITAL_ADMISSION'
  discharge: '^HOSPITAL_DISCHARGE(?://(.+))?'
  icu admission: '^ICU_ADMISSION(?://(.+))?'
  icu discharge: '^ICU_DISCHARGE'
  transfer: '^TRANSFER_TO//'
  diagnosis: '^(?:DIAGNOSIS//ICD//|ICD)(9|10)(?:CM)?/+(.+)'
  order start: '^MEDICATION//START//(.+)'
  order stop: '^MEDICATION//STOP//(.+)'
  culture: '^(?:CULTURE|MICROBIOLOGY)//(.+)|^LOINC/+(600-7|17928-3|17934-1)\b'

# These come next in MIMIC-IV, whose measurements go by the items of dictionary/items/mimic_iv.yaml. Its record of
# doses has no routes, so it is not read: a tablet would count as intravenous.
mimic_kinds:
  item: '^LAB//(\d+)'
  output: '^SUBJECT_FLUID_OUTPUT//(\d+)'
  infusion start: '^INFUSION_START//(\d+)'
  infusion end: '^INFUSION_END//(\d+)'

# And these anywhere else. A measurement is one whose detail is a LOINC code or a name in the dictionary.
other_kinds:
  dose not given: '^MEDICATION//.+//.*\b(?:not|hold|held|stopped|refused|missed|cancell?ed)\b'
  dose: '^(?:MEDICATION|DRUG|RxNorm|NDC|ATC)/+(.+)'
  measurement: '^(?:LOINC/+|(?:LAB|VITALS?|TOCSIN)//)?(.+?)(?://(.+))?$'

# Codes that are molar by definition, where the dictionary's unit is a mass.
implied_units:
  14682-9: umol/L
  14631-6: umol/L
  14749-6: mmol/L
  2000-8: mmol/L
  2601-3: mmol/L
  14879-1: mmol/L

# MEDS lacks MIMIC-IV's order categories. These items, given in these ways, are those of its categories of fluids.
mimic_fluids:
  given_as: [Continuous IV, Bolus]
  items: [220862, 220864, 220949, 220970, 225158, 225159, 225168, 225170, 225171, 225823, 225825, 225827, 225828,
          225830, 225943, 225944, 226089, 227522, 227523, 227529]

# Optional columns, with the names that they go by.
columns:
  number: [numeric_value]
  text: [text_value]
  unit: [unit]
  admission_id: [hadm_id, admission_id, visit_id, encounter_id]
  stay_id: [icustay_id, stay_id]
  order_id: [order_id, poe_id]
  given_as: [ordercategorydescription]
  route: [route]
  race: [race]
  language: [language]
  insurance: [insurance]
