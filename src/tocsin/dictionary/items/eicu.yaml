# eICU's names for what it records, table by table. items.py explains the form.

vitalperiodic:
  heart_rate: [heartrate]
  resp_rate: [respiration]
  spo2: [sao2]
  # Monitors report in either scale. With no unit declared, the size tells.
  temperature: [temperature]
  etco2: [etco2]
  sbp: [systemicsystolic]
  dbp: [systemicdiastolic]
  map: [systemicmean]

vitalaperiodic:
  sbp: [noninvasivesystolic]
  dbp: [noninvasivediastolic]
  map: [noninvasivemean]

# An item is the row's name, or its label where the name is only "Value".
nursecharting:
  heart_rate: [Heart Rate, Pulse]
  resp_rate: [Respiratory Rate]
  spo2: [{item: O2 Saturation, unit: "%"}, {item: SpO2, unit: "%"}]
  # Every temperature is there in Fahrenheit too.
  temperature: [Temperature (C)]
  etco2: [End Tidal CO2]
  sbp: [Non-Invasive BP Systolic, Invasive BP Systolic]
  dbp: [Non-Invasive BP Diastolic, Invasive BP Diastolic]
  map: [Non-Invasive BP Mean, Invasive BP Mean, MAP (mmHg), Arterial Line MAP (mmHg)]
  glucose: [Bedside Glucose]
  oxygen_flow: [O2 L/%]
  gcs: [{item: GCS Total, unless: [Unable to score due to medication]}, Score (Glasgow Coma Scale)]
  gcs_eye: [Eyes, Eye Opening, Best Eye Response]
  gcs_motor:
    - Motor
    - Motor Response
    - item: Best Motor Response
      unless: [Obeys simple commands, Localizes to noxious stimuli, Withdraws, Abnormal flexion, Abnormal extension, Flaccid]
    - item: Best Motor Response
      words:
        {6: [Obeys simple commands], 5: [Localizes to noxious stimuli], 4: [Withdraws], 3: [Abnormal flexion],
         2: [Abnormal extension], 1: [Flaccid]}
  gcs_verbal:
    - Verbal
    - Verbal Response
    - {item: Best Verbal Response, unless: [Oriented, Confused, Trached or intubated]}
    - {item: Best Verbal Response, words: {5: [Oriented], 4: [Confused]}}
  intubated:
    - {item: Best Verbal Response, words: {1: [Trached or intubated]}}
    - {item: GCS Total, words: {1: [Unable to score due to medication]}}
  on_oxygen:
    - item: O2 Admin Device
      words: &oxygen
        0: [RA, R/A, R.A, room air, roomair, None (Room air)]
        1: [ventilator, vent, trach / vent, trach/vent, nasal cannula, NC, NCH, BiPAP/CPAP, BiPAP, Bi-PAP, CPAP, mask,
            venturi mask, cool aerosol mask, aerosol mask, simple mask, face mask, oxymask, oxy mask, oxymizer,
            other-oximizer, non-rebreather, non-rebreather mask, trach collar, T piece, T-piece, HFNC, high flow,
            high flow NC, Hi Flow NC, hi-flow, high flow nasal cannula, high flow mask, Vapotherm]
  ventilated:
    - item: O2 Admin Device
      words: &ventilation
        1: [ventilator, vent, trach / vent, trach/vent]
        0: [RA, R/A, R.A, room air, roomair, None (Room air), nasal cannula, NC, NCH, BiPAP/CPAP, BiPAP, Bi-PAP, mask,
            venturi mask, cool aerosol mask, aerosol mask, simple mask, face mask, oxymask, oxy mask, oxymizer,
            other-oximizer, non-rebreather, non-rebreather mask, trach collar, HFNC, high flow, high flow NC,
            Hi Flow NC, hi-flow, high flow nasal cannula, high flow mask, Vapotherm]

respiratorycharting:
  fio2: [FiO2, FIO2 (%), O2 Percentage]
  oxygen_flow: [LPM O2, Oxygen Flow Rate]
  on_oxygen: [{item: O2 Device, words: *oxygen}, {item: Oxygen Delivery Method, words: *oxygen}]
  ventilated:
    - {item: O2 Device, words: *ventilation}
    - {item: Oxygen Delivery Method, words: *ventilation}
    - {item: RT Vent On/Off, words: {1: [Start, Continued], 0: ["Off", Suspended]}}
    # Any number above zero in these means a ventilator. Rate, PEEP and pressure support are charted for masks too.
    - Tidal Volume (set)
    - Set Vt (Servo,LTV)
    - Plateau Pressure

careplangeneral:
  ventilated:
    - item: Ventilation
      words:
        1: [Ventilated - with daily extubation evaluation, Ventilated - with no daily extubation trial,
            Ventilated - rapid wean/extubation, Ventilated - chronic dependency]
        0: [Spontaneous - adequate, Spontaneous - tenuous, Non-invasive ventilation]

comfort_care: [Comfort measures only]

lab:
  base_excess: [Base Excess]
  bicarbonate: [bicarbonate, HCO3]
  ph: [pH]
  paco2: [paCO2]
  pao2: [paO2]
  sao2: [O2 Sat (%)]
  fio2: [FiO2]
  oxygen_flow: [LPM O2]
  lactate: [lactate]
  ast: [AST (SGOT)]
  bun: [BUN]
  alkaline_phosphatase: [alkaline phos.]
  calcium: [calcium]
  chloride: [chloride]
  creatinine: [creatinine]
  bilirubin_direct: [direct bilirubin]
  bilirubin: [total bilirubin]
  glucose: [glucose, bedside glucose]
  magnesium: [magnesium]
  phosphate: [phosphate]
  potassium: [potassium]
  troponin_i: [troponin - I]
  hematocrit: [Hct]
  hemoglobin: [Hgb]
  ptt: [PTT]
  inr: [PT - INR]
  wbc: [WBC x 1000]
  bands: [-bands]
  fibrinogen: [fibrinogen]
  platelets: [platelets x 1000]

# Each hospital words these its own way, so they are patterns on cellpath, in any case. The first that fits wins.
intakeoutput:
  - {variable: weight, pattern: 'Bodyweight \(kg\)$'}
  - {variable: null, pattern: 'count|occurrence|unmeasured|stool|incontinen|number of|# of'}
  - {variable: irrigant_in, pattern: '\|Intake \(ml\)\|.*(\bcbi\b|(bladder|foley|\bgu\b).*irrig)'}
  - {variable: irrigant_out, pattern: '\|Output \(ml\)\|.*(\bcbi\b|(bladder|foley|\bgu\b).*irrig)'}
  - {variable: urine_output, pattern: '\|Output \(ml\)\|.*(urin|foley|void|nephrostomy|urethral|(indwelling|straight|condom) cath)'}
  # Flushes, and what drugs are diluted in.
  - {variable: null, pattern: 'flush|ivpb|-IN$|\bin (sodium|dextrose|0\.9|NS|D5)|\bmeds\b'}
  - {variable: fluid_intake, pattern: '\|(Blood Products|Colloids) \(ml\)\|'}
  - variable: fluid_intake
    pattern: '\|Intake \(ml\)\|.*\|[^|]*(\bIVF\b|\b(D5)?(NS|LR)\b|saline|sodium chloride|ringer|crystalloid|plasma-?lyte|normosol|albumin|fluid bolus|\bI\.V\.$|\bIV (intake )?amount)[^|]*$'

# An order that asks the pharmacy to choose a dose is not one.
not_a_dose: '\bconsult\b'

# The ingredient of a row with no name, from its HICL code. These are the codes that the demo's medication,
# admissiondrug and allergy tables name elsewhere, always as the same ingredient.
hicl:
  aciclovir: [4183]
  amoxicillin: [3962, 3963]
  ampicillin: [3952]
  azithromycin: [6334]
  cefaclor: [3983]
  cefalexin: [13908]
  cefazolin: [3976, 25040, 26808]
  cefepime: [10132, 35848, 37021]
  cefotaxime: [3985]
  cefpodoxime: [6495]
  ceftriaxone: [3996, 33094]
  cefuroxime: [25953]
  ciprofloxacin: [4124, 6071, 13446]
  clarithromycin: [6228]
  clindamycin: [4044, 4704]
  doxycycline: [4012, 4014]
  erythromycin: [4022]
  fluconazole: [4868]
  gentamicin: [4032]
  levofloxacin: [12383, 12384]
  linezolid: [21157]
  meropenem: [11254]
  metronidazole: [4157, 8259]
  moxifloxacin: [20690]
  oxacillin: [35575]
  penicillin: [3936, 3937, 3941, 3942]
  piperacillin: [8738, 32900]
  sulfamethoxazole: [4071]
  vancomycin: [4042, 8466, 10093, 37442]
