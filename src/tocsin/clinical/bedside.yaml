# Bedside scores. A score is the sum of its parts, and is high from `high_at`.
#
# A part gives each of its inputs a list of bands. The first band that the value fits gives the points, so
# fractional values fall in no gap. A part with several inputs takes the worst of them. A part with none of its
# inputs charted scores 0 and is reported as missing. Inputs are the dictionary's variables, or are worked out in
# observations.py.

sirs:
  title: SIRS
  high_at: 2
  parts:
    temperature:
      temperature: {"< 36": 1, "<= 38": 0, else: 1}
    heart rate:
      heart_rate: {"<= 90": 0, else: 1}
    breathing:
      resp_rate: {"<= 20": 0, else: 1}
      paco2: {"< 32": 1, else: 0}
    white cells:
      wbc: {"< 4": 1, "<= 12": 0, else: 1}
      bands: {"<= 10": 0, else: 1}

qsofa:
  title: qSOFA
  high_at: 2
  parts:
    respiratory rate:
      resp_rate: {"< 22": 0, else: 1}
    systolic pressure:
      sbp: {"<= 100": 1, else: 0}
    consciousness:
      consciousness: {"< 15": 1, else: 0}

mews:
  title: MEWS
  high_at: 5
  parts:
    systolic pressure:
      sbp: {"<= 70": 3, "<= 80": 2, "<= 100": 1, "< 200": 0, else: 2}
    heart rate:
      heart_rate: {"<= 40": 2, "<= 50": 1, "<= 100": 0, "<= 110": 1, "< 130": 2, else: 3}
    respiratory rate:
      resp_rate: {"< 9": 2, "< 15": 0, "<= 20": 1, "< 30": 2, else: 3}
    temperature:
      temperature: {"< 35": 2, "< 38.5": 0, else: 2}
    consciousness:
      consciousness: {"<= 3": 3, "<= 9": 2, "<= 13": 1, else: 0}

news2:
  title: NEWS2
  high_at: 5
  part_escalates_at: 3
  parts:
    respiratory rate:
      resp_rate: {"<= 8": 3, "<= 11": 1, "<= 20": 0, "<= 24": 2, else: 3}
    SpO2:
      spo2_scale_1: {"<= 91": 3, "<= 93": 2, "<= 95": 1, else: 0}
      spo2_scale_2: {"<= 83": 3, "<= 85": 2, "<= 87": 1, else: 0}
      spo2_scale_2_on_oxygen: {"<= 92": 0, "<= 94": 1, "<= 96": 2, else: 3}
    oxygen:
      oxygen: {"<= 0": 0, else: 2}
    systolic pressure:
      sbp: {"<= 90": 3, "<= 100": 2, "<= 110": 1, "< 220": 0, else: 3}
    heart rate:
      heart_rate: {"<= 40": 3, "<= 50": 1, "<= 90": 0, "<= 110": 1, "<= 130": 2, else: 3}
    consciousness:
      # GCS 14 is usually confusion, which NEWS2 scores.
      consciousness: {"< 15": 3, else: 0}
    temperature:
      temperature: {"<= 35": 3, "<= 36": 1, "<= 38": 0, "<= 39": 1, else: 2}
