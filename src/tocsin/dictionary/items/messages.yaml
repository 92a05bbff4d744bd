# The codes of FHIR and HL7 v2. The first three sections have the form that items.py explains.

# In addition to those in variables.yaml.
loinc:
  heart_rate: [8889-8, 8893-0, 76282-3]
  spo2: [59407-7, 59410-1]
  temperature: [8331-1, 8332-9, 8333-7, 8328-7, 8329-5, 8334-5, 75539-7, 76011-6]
  glucose: [15074-8, 41653-7, 14743-9]
  lactate: [14118-4, 2519-7, 19239-3, 19240-1, 30241-4]
  bun: [6299-2, 22664-7, 14937-7]
  calcium: [49765-1]
  bicarbonate: [20565-8]
  platelets: [778-1]
  wbc: [804-5]
  bands: [26508-2, 764-1, 35332-6]
  fio2: [19996-8]
  acvpu: [67775-7]
  urine_output: [9188-4]
  fluid_intake: [8975-5]

# ISO/IEEE 11073-10101, by number and by reference id: some monitors send only one of the two.
mdc:
  heart_rate: [147842, MDC_ECG_HEART_RATE, MDC_ECG_CARD_BEAT_RATE, 149514, MDC_PULS_RATE, 149522, MDC_BLD_PULS_RATE_INV,
               149530, MDC_PULS_OXIM_PULS_RATE, 149546, MDC_PULS_RATE_NON_INV]
  spo2: [150456, MDC_PULS_OXIM_SAT_O2]
  sbp: [150021, MDC_PRESS_BLD_NONINV_SYS, 150033, MDC_PRESS_BLD_ART_SYS, 150037, MDC_PRESS_BLD_ART_ABP_SYS,
        150301, MDC_PRESS_CUFF_SYS]
  dbp: [150022, MDC_PRESS_BLD_NONINV_DIA, 150034, MDC_PRESS_BLD_ART_DIA, 150038, MDC_PRESS_BLD_ART_ABP_DIA,
        150302, MDC_PRESS_CUFF_DIA]
  map: [150023, MDC_PRESS_BLD_NONINV_MEAN, 150035, MDC_PRESS_BLD_ART_MEAN, 150039, MDC_PRESS_BLD_ART_ABP_MEAN,
        150303, MDC_PRESS_CUFF_MEAN]
  resp_rate: [151562, MDC_RESP_RATE, 151570, MDC_AWAY_RESP_RATE, 151578, MDC_TTHOR_RESP_RATE, 151594, MDC_CO2_RESP_RATE]
  temperature: [150344, MDC_TEMP, 150364, MDC_TEMP_BODY, 150368, MDC_TEMP_CORE, 150392, MDC_TEMP_TYMP, 188420,
                MDC_TEMP_RECT, 188424, MDC_TEMP_ORAL, 188428, MDC_TEMP_EAR, MDC_TEMP_ESOPH, MDC_TEMP_FOLEY]
  etco2: [151708, MDC_CONC_AWAY_CO2_ET, MDC_AWAY_CO2_ET]
  fio2: [MDC_CONC_AWAY_O2_INSP, MDC_VENT_CONC_AWAY_O2_INSP]
  weight: [188736, MDC_MASS_BODY_ACTUAL]

snomed:
  heart_rate: [364075005, 78564009]
  resp_rate: [86290005]
  temperature: [386725007, 276885007]
  spo2: [431314004]
  sbp: [271649006]
  dbp: [271650006]
  map: [6797001]
  weight: [27113001]
  gcs: [248263006]

# Coded answers that stand for a number: LOINC's for the Glasgow coma scale.
answers:
  gcs_eye: {LA6553-7: 1, LA6554-5: 2, LA6555-2: 3, LA6556-0: 4}
  gcs_verbal: {LA6557-8: 1, LA6558-6: 2, LA6559-4: 3, LA6560-2: 4, LA6561-0: 5}
  gcs_motor: {LA6562-8: 1, LA6563-6: 2, LA6564-4: 3, LA6565-1: 4, LA6566-9: 5, LA6567-7: 6}

# Blood pressure panels, which some senders fill with "120/80".
pressure_panels: [85354-9, 55284-4, 35094-2, 18684-1, BP, NIBP, Blood pressure]

mdc_units:
  /min: [264864, MDC_DIM_BEAT_PER_MIN, 264928, MDC_DIM_RESP_PER_MIN, MDC_DIM_PULS_PER_MIN, MDC_DIM_PER_MIN]
  "%": [262688, MDC_DIM_PERCENT]
  mm[Hg]: [266016, MDC_DIM_MMHG]
  kPa: [265987, MDC_DIM_KILO_PASCAL]
  Cel: [268192, MDC_DIM_DEGC]
  degF: [266560, MDC_DIM_FAHR]
  kg: [263875, MDC_DIM_KILO_G]
  "[lb_av]": [MDC_DIM_LB]
  mL: [MDC_DIM_MILLI_L]
  L/min: [MDC_DIM_X_L_PER_MIN, MDC_DIM_L_PER_MIN]

# Patterns, looked for in any case. Within a section the first that is found wins.
system:
  loinc: 'loinc|^ln$|2\.16\.840\.1\.113883\.6\.1$'
  mdc: '11073|^mdc$'
  snomed: 'snomed|^(sct|snm)$|2\.16\.840\.1\.113883\.6\.96$'
  icd9: 'icd-?9|^i9'
  icd10: 'icd-?10|^i10'
  mimic: 'mimic-(chartevents-)?d-(lab)?items$'
  mimic-test: 'mimic-microbiology-test$'
  mimic-organism: 'mimic-microbiology-organism$'
  mimic-category: 'mimic-medadmin-category-icu$'
  mimic-name: 'mimic-medication-name$'
unit_setting:
  ward: 'step.?down|intermediate'
  icu: 'icu\d*\b|\b(ccu|itu)\d*\b|intensive|critical care|coronary care'
  ed: '\b(ed|er|a&e)\b|emergency'
growth:
  cancelled: '^\W*(test )?cancell?ed'
  pending: '^\W*(pending|in progress|to follow|received|masked|see (note|comment|below)|final|preliminary)\W*$'
  negative: '^\W*(no|neg|ng\w*|not|none|sterile)\b|^\W*negative|no growth|not (isolated|detected)|^(264868006|260385009)$'
  positive: 'positive|^pos$|growth|isolated|cocc|bacill|bacter|\brods?\b|staph|strep|\bcoli\b|ella\b|monas|candida|yeast|proteus|serratia|haemophilus|neisseria|listeria|clostrid|\bm[rs]sa\b'
specimen:
  not_blood: 'urin|^ur$|csf|spinal|fluid|pleura|ascit|periton|synovial|stool|fa?ecal|dialysate|gastric|sputum'
  arterial: 'arteri|^(abg|art|blda)\b'
  venous: 'venous|capillary|\b(vbg|bldv|bldc)\b'
test:
  other: 'suscept|sensitivit\w+ (test|panel)|\bmic\b'
  culture: 'culture|\b(b?cx|c&s|mcs)\b|^(600-7|17928-3|17934-1|630-4|6463-4|634-6|635-3|624-7|6462-6|606-4|611-4|625-4|30088009|117010004)$'
  organism: '^(11475-0|41852-5)$|organism'
product:
  flush: 'flush|irrig|lock|nasal|neb'
  fluid: '^\W*([\d.]+ ?% )?(sodium chloride|nacl|(normal )?saline|ns|lr|d5\w*|dextrose|lactated ringer|ringer|hartmann|plasma-?lyte|albumin|compound sodium lactate)'
route:
  intravenous: '\b(iv\w{0,2}|intraven\w*|infusion|47625008)\b'
event:
  not_given: '^(not |hold|stopped)'
reason:
  prophylaxis: 'prophyla'

# Procedures whose period is one of invasive ventilation: SNOMED CT, then MIMIC.
ventilation: ["1258985005", "225792"]

# Encounter.class and PV1-2.
classes:
  ed: [EMER, E]
  ward: [IMP, ACUTE, NONAC, OBSENC, SS, I, B]
  icu: [ICU]  # In neither standard's list, which have no class for intensive care.
  outpatient: [AMB, HH, VR, FLD, O, R]

# Encounter.hospitalization.dischargeDisposition, and PV1-36 as the US billing codes fill it.
dispositions:
  died: [exp, "20", "40", "41", "42"]
  hospice: ["50", "51"]
  transfer: [other-hcf, "02", "05", "43", "66"]

mimic:
  # Identifiers that are MIMIC's own ids, by the end of their system, with the care setting that each implies.
  identifiers: {patient: null, encounter-hosp: ward, encounter-icu: icu, encounter-ed: ed}
  # The ICU's drugs have an order category in place of a route.
  routes: {01-Drips: intravenous, 05-Med Bolus: intravenous, 08-Antibiotics (IV): intravenous, 10-Prophylaxis (IV): intravenous}
