# What can be measured. Every stored value is in the variable's `unit`.
#
#   label     how a clinician says it
#   kind      vital, laboratory, or bedside for the rest of what is charted at the bed
#   names     other names in exports; case, spaces and punctuation do not matter
#   possible  a value outside this range is rejected
#   normal    the adult reference range, which words an alert's reason and tells whether anything is abnormal
#   decimals  how many are worth reading (default 0)
#   units     other units: a factor into `unit`, or [factor, amount added first]
#   evident   a unit assumed for an undeclared value that is impossible in `unit` and possible in this one
#   usual     where most values lie; a column with no unit that fits it only in another unit is refused
#   words     what the text that stands for a value means
#   summed    amounts add up over the hour, and are never carried forward

heart_rate:
  label: heart rate
  kind: vital
  unit: /min
  names: [HR, pulse, pulse rate, heart beat]
  loinc: [8867-4]
  possible: [10, 300]
  normal: [50, 90]
spo2:
  label: SpO2
  kind: vital
  unit: "%"
  names: [O2Sat, O2 saturation, oxygen saturation, sats, pulse ox, pulse oximetry, O2 saturation pulseoxymetry]
  loinc: [59408-5]
  possible: [20, 100]
  normal: [95, 100]
  units: {fraction: 100}
  evident: fraction
temperature:
  label: temperature
  kind: vital
  unit: Cel
  names: [temp, body temperature, body temp]
  loinc: [8310-5]
  possible: [24, 45]
  normal: [36, 37.5]
  decimals: 1
  units: {degF: [0.5555555555555556, -32]}
  evident: degF
sbp:
  label: systolic pressure
  kind: vital
  unit: mm[Hg]
  names: [systolic, systolic BP, systolic blood pressure, BP systolic, BP sys, sys BP, sys, NIBP systolic, NBP systolic, ABP systolic, blood pressure systolic, non invasive blood pressure systolic, arterial blood pressure systolic]
  loinc: [8480-6, 76534-7]
  possible: [20, 320]
  normal: [101, 160]
map:
  label: mean arterial pressure
  kind: vital
  unit: mm[Hg]
  names: [MBP, mean BP, BP mean, mean blood pressure, NIBP mean, NBP mean, ABP mean, blood pressure mean, non invasive blood pressure mean, arterial blood pressure mean]
  loinc: [8478-0, 76536-2]
  possible: [15, 250]
  normal: [70, 110]
dbp:
  label: diastolic pressure
  kind: vital
  unit: mm[Hg]
  names: [diastolic, diastolic BP, diastolic blood pressure, BP diastolic, BP dia, dia BP, dias BP, dia, NIBP diastolic, NBP diastolic, ABP diastolic, blood pressure diastolic, non invasive blood pressure diastolic, arterial blood pressure diastolic]
  loinc: [8462-4, 76535-4]
  possible: [10, 220]
  normal: [55, 95]
resp_rate:
  label: respiratory rate
  kind: vital
  unit: /min
  names: [resp, RR, resps, respiration, respirations, respiration rate, breathing rate]
  loinc: [9279-1]
  possible: [1, 100]
  normal: [12, 20]
etco2:
  label: end-tidal CO2
  kind: bedside
  unit: mm[Hg]
  loinc: [19891-1]
  possible: [2, 130]
  normal: [33, 45]
  units: {kPa: 7.50062}
  usual: [12, 100]
base_excess:
  label: base excess
  kind: laboratory
  unit: mmol/L
  names: [BE]
  loinc: [1925-7, 11555-0]
  possible: [-50, 50]
  normal: [-2, 2]
  units: {meq/L: 1}
bicarbonate:
  label: bicarbonate
  kind: laboratory
  unit: mmol/L
  names: [HCO3, bicarb, total CO2, TCO2]
  loinc: [1963-8, 1960-4, 1959-6, 2028-9]
  possible: [2, 70]
  normal: [22, 29]
  units: {meq/L: 1}
fio2:
  label: FiO2
  kind: bedside
  unit: fraction
  names: [inspired oxygen, inspired O2 fraction]
  loinc: [3150-0, 19994-3]
  possible: [0.2, 1]
  normal: [0.2, 0.21]
  decimals: 2
  units: {"%": 0.01}
  evident: "%"
ph:
  label: pH
  kind: laboratory
  unit: "[pH]"
  names: [arterial pH, blood pH]
  loinc: [2744-1, 11558-4]
  possible: [6.3, 8]
  normal: [7.35, 7.45]
  decimals: 2
paco2:
  label: PaCO2
  kind: laboratory
  unit: mm[Hg]
  names: [pCO2, arterial pCO2]
  loinc: [2019-8, 11557-6]
  possible: [5, 250]
  normal: [35, 45]
  units: {kPa: 7.50062}
  usual: [15, 120]
sao2:
  label: blood-gas oxygen saturation
  kind: laboratory
  unit: "%"
  names: [arterial oxygen saturation]
  loinc: [2708-6]
  possible: [10, 100]
  normal: [94, 100]
  units: {fraction: 100}
  evident: fraction
ast:
  label: AST
  kind: laboratory
  unit: U/L
  names: [SGOT, ASAT, aspartate aminotransferase]
  loinc: [1920-8]
  possible: [1, 50000]
  normal: [1, 40]
  units: {ukat/L: 60}
  usual: [4, 50000]
bun:
  label: urea nitrogen
  kind: laboratory
  unit: mg/dL
  names: [blood urea nitrogen]
  loinc: [3094-0]
  possible: [1, 350]
  normal: [5, 20]
  units: {mmol/L: 2.8}
alkaline_phosphatase:
  label: alkaline phosphatase
  kind: laboratory
  unit: U/L
  names: [Alkalinephos, alk phos, ALP]
  loinc: [6768-6]
  possible: [3, 10000]
  normal: [30, 130]
  units: {ukat/L: 60}
  usual: [12, 10000]
calcium:
  label: calcium
  kind: laboratory
  unit: mg/dL
  names: [Ca, total calcium, calcium total]
  loinc: [17861-6, 2000-8]
  # The floor also keeps out ionised calcium in mmol/L, which some sources mix in.
  possible: [3, 25]
  normal: [8.4, 10.4]
  decimals: 1
  units: {mmol/L: 4.008}
  usual: [6, 15]
chloride:
  label: chloride
  kind: laboratory
  unit: mmol/L
  names: [Cl]
  loinc: [2075-0, 2069-3]
  possible: [50, 160]
  normal: [97, 108]
  units: {meq/L: 1}
creatinine:
  label: creatinine
  kind: laboratory
  unit: mg/dL
  names: [creat, crea, Cr, SCr, serum creatinine]
  loinc: [2160-0, 38483-4, 14682-9]
  possible: [0.05, 40]
  normal: [0.4, 1.2]
  decimals: 1
  units: {umol/L: 0.011312217194570135}  # 1 / 88.4
  usual: [0.15, 20]
bilirubin_direct:
  label: direct bilirubin
  kind: laboratory
  unit: mg/dL
  names: [conjugated bilirubin, DBili]
  loinc: [1968-7]
  possible: [0, 60]
  normal: [0, 0.3]
  decimals: 1
  units: {umol/L: 0.05847953216374269}  # 1 / 17.1
  usual: [0, 3]
glucose:
  label: glucose
  kind: laboratory
  unit: mg/dL
  names: [glu, gluc, blood glucose, blood sugar]
  loinc: [2345-7, 2339-0, 14749-6]
  possible: [10, 2500]
  normal: [70, 160]
  units: {mmol/L: 18.016}
  usual: [35, 1000]
lactate:
  label: lactate
  kind: laboratory
  unit: mmol/L
  names: [lactic acid, lact, lac, serum lactate, lactate level]
  loinc: [2524-7, 32693-4, 2518-9]
  possible: [0.1, 35]
  normal: [0.1, 2]
  decimals: 1
  units: {mg/dL: 0.11101243339253998, meq/L: 1}  # 1 / 9.008
  usual: [0.2, 10]
magnesium:
  label: magnesium
  kind: laboratory
  unit: mg/dL
  names: [Mg, mag]
  loinc: [19123-9, 2601-3]
  possible: [0.3, 15]
  normal: [1.6, 2.6]
  decimals: 1
  units: {mmol/L: 2.431, meq/L: 1.215}
  usual: [1.15, 6]
phosphate:
  label: phosphate
  kind: laboratory
  unit: mg/dL
  names: [phos, phosphorus, PO4]
  loinc: [2777-1, 14879-1]
  possible: [0.1, 30]
  normal: [2.5, 4.5]
  decimals: 1
  units: {mmol/L: 3.0975}
  usual: [1.6, 12]
potassium:
  label: potassium
  kind: laboratory
  unit: mmol/L
  names: [K]
  loinc: [2823-3, 6298-4]
  possible: [1, 12]
  normal: [3.5, 5.1]
  decimals: 1
  units: {meq/L: 1}
bilirubin:
  label: bilirubin
  kind: laboratory
  unit: mg/dL
  names: [bilirubin total, total bilirubin, bili, TBili, total bili]
  loinc: [1975-2, 14631-6]
  possible: [0.05, 80]
  normal: [0.05, 1.2]
  decimals: 1
  units: {umol/L: 0.05847953216374269}  # 1 / 17.1
  usual: [0.05, 5]
troponin_i:
  label: troponin I
  kind: laboratory
  unit: ng/mL
  names: [TnI, trop I, cTnI]
  loinc: [10839-9, 42757-5, 89579-7]
  possible: [0, 1000]
  normal: [0, 0.04]
  decimals: 2
  units: {ng/L: 0.001, pg/mL: 0.001, ug/L: 1}
  usual: [0, 10]
hematocrit:
  label: haematocrit
  kind: laboratory
  unit: "%"
  names: [Hct, PCV]
  loinc: [4544-3, 20570-8]
  possible: [5, 80]
  normal: [35, 52]
  units: {fraction: 100}
  evident: fraction
hemoglobin:
  label: haemoglobin
  kind: laboratory
  unit: g/dL
  names: [Hgb, Hb]
  loinc: [718-7]
  possible: [1.5, 26]
  normal: [11.5, 17.5]
  decimals: 1
  units: {g/L: 0.1, mmol/L: 1.611}
  usual: [3, 22]
ptt:
  label: PTT
  kind: laboratory
  unit: s
  names: [aPTT, partial thromboplastin time]
  loinc: [14979-9, 3173-2]
  possible: [8, 400]
  normal: [22, 37]
wbc:
  label: white cell count
  kind: laboratory
  unit: 10*3/uL
  names: [WCC, WBC count, white cells, white count, white blood cells, white blood cell count, leukocytes, leucocytes]
  loinc: [6690-2, 26464-8]
  # In marrow aplasia the count is reported as 0.0.
  possible: [0, 600]
  normal: [4, 11]
  decimals: 1
  units: {10*9/L: 1, /uL: 0.001}
  usual: [0.05, 200]
fibrinogen:
  label: fibrinogen
  kind: laboratory
  unit: mg/dL
  loinc: [3255-7]
  possible: [15, 2000]
  normal: [180, 420]
  units: {g/L: 100}
  usual: [30, 1500]
platelets:
  label: platelets
  kind: laboratory
  unit: 10*3/uL
  names: [Plt, Plts, platelet, platelet count, thrombocytes]
  loinc: [777-3, 26515-7]
  possible: [1, 3000]
  normal: [150, 420]
  units: {10*9/L: 1, /uL: 0.001}
  usual: [2, 2000]
gcs:
  label: GCS
  kind: bedside
  unit: "{score}"
  names: [GCS total, total GCS, GCS score, Glasgow coma scale, Glasgow coma score]
  loinc: [9269-2]
  possible: [3, 15]
gcs_eye:
  label: GCS eye opening
  kind: bedside
  unit: "{score}"
  names: [GCS eyes, eye opening]
  loinc: [9267-6]
  possible: [1, 4]
gcs_verbal:
  label: GCS verbal response
  kind: bedside
  unit: "{score}"
  names: [verbal response]
  loinc: [9270-0]
  possible: [1, 5]
gcs_motor:
  label: GCS motor response
  kind: bedside
  unit: "{score}"
  names: [motor response]
  loinc: [9268-4]
  possible: [1, 6]
acvpu:
  label: consciousness
  kind: bedside
  unit: "{score}"
  names: [AVPU, level of consciousness]
  # Sites number these levels in different ways, so only the words are read. The numbers are the GCS
  # that each level stands for.
  possible: [3, 15]
  words:
    15: [alert, A]
    14: [confused, C, confusion, new confusion]
    12: [responds to voice, V, voice, verbal]
    7: [responds to pain, P, pain]
    3: [unresponsive, U]
on_oxygen:
  label: oxygen
  kind: bedside
  unit: "{flag}"
  names: [supplemental oxygen, supplemental O2, on O2, air or oxygen, oxygen therapy]
  possible: [0, 1]
  words:
    0: [room air, air, RA, "no", "N", "false", "0"]
    1: [supplemental, oxygen, O2, "yes", "Y", "true", "1"]
oxygen_flow:
  label: oxygen flow
  kind: bedside
  unit: L/min
  names: [O2 flow, O2 flow rate, oxygen flow rate]
  loinc: [3151-8]
  possible: [0, 80]
spo2_scale:
  label: NEWS2 SpO2 scale
  kind: bedside
  unit: "{score}"
  possible: [1, 2]
pao2:
  label: PaO2
  kind: laboratory
  unit: mm[Hg]
  names: [pO2, arterial pO2]
  loinc: [2703-7, 11556-8]
  possible: [10, 800]
  units: {kPa: 7.50062}
  usual: [28, 700]
inr:
  label: INR
  kind: laboratory
  unit: "{INR}"
  loinc: [6301-6, 34714-6]
  possible: [0.4, 30]
  decimals: 1
bands:
  label: band forms
  kind: laboratory
  unit: "%"
  names: [band neutrophils]
  possible: [0, 100]
urine_output:
  label: urine output
  kind: bedside
  unit: mL
  names: [urine, urine volume, UOP]
  loinc: [9187-6]
  possible: [0, 10000]
  units: {L: 1000}
  summed: true
weight:
  label: weight
  kind: bedside
  unit: kg
  names: [body weight, wt]
  loinc: [29463-7, 3141-9]
  possible: [0.3, 650]
  decimals: 1
  units: {"[lb_av]": 0.45359237, g: 0.001}
ventilated:
  label: invasive ventilation
  kind: bedside
  unit: "{flag}"
  names: [ventilation, ventilator, vent, mechanical ventilation, mech vent, on ventilator]
  possible: [0, 1]
  words:
    0: ["no", "N", "false", "0", non-invasive, NIV]
    1: ["yes", "Y", "true", "1", invasive, ventilated]
intubated:
  # Charted in place of a verbal response, which a patient with a tube cannot give.
  label: verbal response untestable
  kind: bedside
  unit: "{flag}"
  names: [ETT, GCS untestable]
  possible: [0, 1]
  words:
    0: ["no", "N", "false", "0"]
    1: ["yes", "Y", "true", "1", T, NT]
irrigant_in:
  label: bladder irrigant in
  kind: bedside
  unit: mL
  names: [GU irrigant in, GU irrigant volume in]
  possible: [0, 50000]
  units: {L: 1000}
  summed: true
irrigant_out:
  label: bladder irrigant and urine out
  kind: bedside
  unit: mL
  names: [GU irrigant out, GU irrigant/urine volume out]
  possible: [0, 50000]
  units: {L: 1000}
  summed: true
fluid_intake:
  label: intravenous fluid
  kind: bedside
  unit: mL
  names: [IV fluid, IV fluids, fluids, fluid in, fluid bolus, crystalloid]
  possible: [0, 20000]
  units: {L: 1000}
  summed: true
