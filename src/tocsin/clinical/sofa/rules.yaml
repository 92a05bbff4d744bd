# SOFA. An organ scores its worst finding of the last 24 hours, and the first band that a value fits gives the points.

bands:
  respiration:
    ratio: {"< 300": 2, "< 400": 1, else: 0}  # PaO2/FiO2
    ratio_ventilated: {"< 100": 4, "< 200": 3, "< 300": 2, "< 400": 1, else: 0}
  coagulation:
    platelets: {"< 20": 4, "< 50": 3, "< 100": 2, "< 150": 1, else: 0}
  liver:
    bilirubin: {"< 1.2": 0, "< 2": 1, "< 6": 2, "< 12": 3, else: 4}
  cardiovascular:
    map: {"< 70": 1, else: 0}
    # Infusions, in mcg/kg/min. One of unknown dose gets its drug's first band.
    dobutamine: {else: 2}
    dopamine: {"<= 5": 2, "<= 15": 3, else: 4}
    epinephrine: {"<= 0.1": 3, else: 4}
    norepinephrine: {"<= 0.1": 3, else: 4}
  cns:
    gcs: {"< 6": 4, "< 10": 3, "< 13": 2, "< 15": 1, else: 0}
  renal:
    creatinine: {"< 1.2": 0, "< 2": 1, "< 3.5": 2, "< 5": 3, else: 4}
    urine_per_day: {"< 200": 4, "< 500": 3, else: 0}

# The points on which implementations differ. rules.py explains each.
rule_sets:
  tocsin:
    origin: time-zero
    ventilation: until-charted-otherwise
    intubated: unassessable
    irrigation: unassessable
    first_urine: starts-the-clock
    infusions: any-time-in-hour
    simultaneous_pressures: each
    estimate_mean_pressure: true
    results_without_admission: true
    earlier_stays: true
  mimic-code:
    origin: first-heart-rate
    ventilation: between-entries
    intubated: normal
    irrigation: subtract
    first_urine: since-charting-began
    infusions: end-of-hour
    simultaneous_pressures: mean
    estimate_mean_pressure: false
    results_without_admission: false
    earlier_stays: false
