# MIMIC-IV's item ids, which MIMIC-III's MetaVision half shares. items.py explains the form.

chartevents:
  heart_rate: [220045]
  sbp: [220050, 220179, 225309]
  dbp: [220051, 220180, 225310]
  map: [220052, 220181, 225312]
  resp_rate: [220210, 224690]
  spo2: [220277]
  # The Celsius item sometimes holds Fahrenheit. With no unit declared, its size tells.
  temperature: [223762, {item: 223761, unit: degF}]
  etco2: [228640]
  fio2: [223835]
  oxygen_flow: [223834]
  # Finger sticks only. The chart's other results are copies from the laboratory's table.
  glucose: [225664]
  weight: [224639, 226512]
  gcs_eye: [220739]
  gcs_motor: [223901]
  gcs_verbal: [{item: 223900, unless: [No Response-ETT]}]
  intubated: [{item: 223900, words: {1: [No Response-ETT]}}]
  on_oxygen:
    - item: 226732
      words:
        0: [None]
        1: [Endotracheal tube, Tracheostomy tube, Trach mask, T-piece, Bipap mask, CPAP mask, High flow nasal cannula,
            Non-rebreather, Face tent, Aerosol-cool, Venti mask, Medium conc mask, Ultrasonic neb, Vapomist, Oxymizer,
            High flow neb, Nasal cannula]
  ventilated:
    # Beside a ventilator mode, the mode wins: a tracheostomy may be with or without a ventilator.
    - item: 226732
      words:
        1: [Endotracheal tube]
        0: [None, Tracheostomy tube, Trach mask, Bipap mask, CPAP mask, High flow nasal cannula, Non-rebreather,
            Face tent, Aerosol-cool, Venti mask, Medium conc mask, Ultrasonic neb, Vapomist, Oxymizer, High flow neb,
            Nasal cannula]
    # Plain CPAP and CPAP/PSV are left out, since they are given by mask too.
    - item: 223849
      words:
        1: [(S) CMV, APRV, APRV/Biphasic+ApnPress, APRV/Biphasic+ApnVol, APV (cmv), Ambient, Apnea Ventilation, CMV,
            CMV/ASSIST, CMV/ASSIST/AutoFlow, CMV/AutoFlow, CPAP/PPS, CPAP/PSV+Apn TCPL, CPAP/PSV+ApnPres,
            CPAP/PSV+ApnVol, MMV, MMV/AutoFlow, MMV/PSV, MMV/PSV/AutoFlow, P-CMV, PCV+, PCV+/PSV, PCV+Assist, PRES/AC,
            PRVC/AC, PRVC/SIMV, PSV/SBT, SIMV, SIMV/AutoFlow, SIMV/PRES, SIMV/PSV, SIMV/PSV/AutoFlow, SIMV/VOL,
            SYNCHRON MASTER, SYNCHRON SLAVE, VOL/AC]
    - item: 229314
      words:
        1: [APRV, APV (cmv), Ambient, (S) CMV, P-CMV, SIMV, APV (simv), P-SIMV, VS, ASV]
        0: [DuoPaP, NIV, NIV-ST]

labevents:
  base_excess: [50802]
  bicarbonate: [50882, 50803]
  ph: [50820]
  paco2: [50818]
  pao2: [50821]
  sao2: [50817]
  fio2: [50816]
  lactate: [50813, 52442]
  ast: [50878]
  bun: [51006, 52647]
  alkaline_phosphatase: [50863]
  calcium: [50893]
  chloride: [50902, 50806]
  creatinine: [50912]
  bilirubin_direct: [50883]
  bilirubin: [50885]
  glucose: [50931, 50809]
  magnesium: [50960]
  phosphate: [50970]
  potassium: [50971, 50822]
  troponin_i: [51002]
  hematocrit: [51221, 50810]
  hemoglobin: [51222, 50811]
  ptt: [51275]
  inr: [51237]
  wbc: [51301, 51300]
  bands: [51144]
  fibrinogen: [51214]
  platelets: [51265]

outputevents:
  urine_output: [226557, 226558, 226559, 226560, 226561, 226563, 226564, 226565, 226567, 226584]
  irrigant_in: [227488]
  irrigant_out: [227489]

# The item that says where a blood gas was drawn (MIMIC-IV's, then MIMIC-III's), and its word for an artery.
gas_specimen: {items: [52033, 50800], arterial: [ART., ART]}

code_status: {items: [223758, 228687], comfort_care: [Comfort measures only, Comfort Measures]}

inputevents:
  infusions:
    221289: epinephrine
    229617: epinephrine
    221906: norepinephrine
    221662: dopamine
    221653: dobutamine
    221749: phenylephrine
    229630: phenylephrine
    229631: phenylephrine
    229632: phenylephrine
    222315: vasopressin
    229709: angiotensin
    229764: angiotensin
  # Order categories whose millilitres are intravenous fluid, as opposed to feeds or what a drug is diluted in.
  fluids: [02-Fluids (Crystalloids), 03-IV Fluid Bolus, 04-Fluids (Colloids), 07-Blood Products]

# The columns of MIMIC-IV-ED's triage and vitalsign tables.
ed:
  heart_rate: [heartrate]
  resp_rate: [resprate]
  spo2: [o2sat]
  sbp: [sbp]
  dbp: [dbp]
  temperature: [temperature]
