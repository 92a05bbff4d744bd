# The item ids of CareVue, MIMIC-III's charting system until 2008. MetaVision's and the laboratory's are in
# mimic_iv.yaml. items.py explains the form.

chartevents:
  heart_rate: [211]
  sbp: [51, 442, 455, 6701]
  dbp: [8368, 8440, 8441, 8555]
  map: [52, 443, 456, 6702]
  resp_rate: [615, 618]
  spo2: [646]
  # 677 and 679 are the same readings, worked out in the other scale.
  temperature: [676, {item: 678, unit: degF}]
  fio2: [189, 190, 727, 3420]
  oxygen_flow: [470]
  glucose: [807]
  weight: [762, 763]
  # The total (198) is left out, since it counts 1 for the verbal response of a patient with a tube.
  gcs_eye: [184]
  gcs_motor: [454]
  gcs_verbal: [{item: 723, unless: [1.0 ET/Trach]}]
  intubated: [{item: 723, words: {1: [1.0 ET/Trach]}}]
  on_oxygen:
    - item: 467
      words:
        0: [None]
        1: [Nasal Cannula, Aerosol-Cool, Face Tent, Non-Rebreather, Hi Flow Neb, Bipap Mask, CPAP Mask, Venti Mask,
            Medium Conc Mask, Trach Mask, T-Piece, Ultrasonic Neb, Vapotherm, Heated Neb, Ventilator]
  ventilated:
    - item: 467
      words:
        1: [Ventilator]
        0: [None, Nasal Cannula, Face Tent, Non-Rebreather, Hi Flow Neb, Bipap Mask, CPAP Mask, Venti Mask,
            Medium Conc Mask, Trach Mask, Ultrasonic Neb, Vapotherm, Heated Neb]
    - {item: 40, words: {1: [Endotracheal]}}
    # CPAP and pressure support are left out, since they are given by mask too.
    - {item: 720, words: {1: [Assist Control, CMV, SIMV, SIMV+PS, Pressure Control, TCPCV]}}

outputevents:
  urine_output: [40055, 40056, 40057, 40069, 40085, 40094, 40096, 40405, 40428, 40473, 40651, 40715, 41184, 43175, 44676]
  irrigant_out: [42209, 45841]

inputevents_cv:
  # Crystalloids, colloids and blood. Plain dextrose is left out, being mostly what drugs are diluted in.
  fluid_intake: [30001, 30005, 30006, 30007, 30008, 30009, 30011, 30012, 30015, 30018, 30020, 30021, 30060, 30061]
  irrigant_in: [40750, 41246, 42099, 42699, 43882, 44387, 44949]

infusions:
  30042: dobutamine
  30306: dobutamine
  30043: dopamine
  30307: dopamine
  30044: epinephrine
  30119: epinephrine
  30309: epinephrine
  30047: norepinephrine
  30120: norepinephrine
  30127: phenylephrine
  30128: phenylephrine
  30051: vasopressin

rate_units: {mcgkgmin: mcg/kg/min, mcgmin: mcg/min, Umin: units/min, Uhr: units/hour}

# What the `stopped` column says when an infusion ends.
stop_words: [Stopped, D/C'd]

# Items that are read as the MetaVision item with the same meaning: code status.
same_as: {128: 223758}

# MetaVision's timed doses, which are all that some admissions have.
antimicrobials:
  225798: vancomycin
  225837: aciclovir
  225838: amphotericin
  225840: amikacin
  225842: ampicillin
  225843: ampicillin
  225845: azithromycin
  225847: aztreonam
  225848: caspofungin
  225850: cefazolin
  225851: cefepime
  225853: ceftazidime
  225855: ceftriaxone
  225859: ciprofloxacin
  225860: clindamycin
  225862: colistin
  225863: daptomycin
  225865: doxycycline
  225866: erythromycin
  225869: fluconazole
  225871: foscarnet
  225873: ganciclovir
  225875: gentamicin
  225876: imipenem
  225879: levofloxacin
  225881: linezolid
  225883: meropenem
  225884: metronidazole
  225885: micafungin
  225886: moxifloxacin
  225888: nafcillin
  225889: oxacillin
  225890: penicillin
  225892: piperacillin
  225893: piperacillin
  225898: rifampicin
  225899: sulfamethoxazole
  225900: quinupristin
  225902: tobramycin
  225905: voriconazole
  227691: cefalexin
  228003: oseltamivir

routes: {08-Antibiotics (IV): intravenous, 09-Antibiotics (Non IV): enteral}
