# The names that score tables give their columns, by role. Case, spaces and punctuation do not matter.
# Each role's own name comes first, and then these in order. Ids and the facts of a stay have the names of an export.

risk: [sepsis score, sepsis risk, risk score, sepsis risk score, sepsis probability, predicted probability, probability, predicted risk, model score, score, score value, prediction, prob, proba, pred, y_score, y_prob, y_pred]
hour: [iculos, hours, hours since admission, stay hour]
time: [score time, scored_at, score datetime, score timestamp, score dttm, prediction time, predicted_at, calculation time, calculated_at, calc time, timestamp, datetime, charttime, recorded_time, recorded_at, event time, minute, minutes]
date: [score date, prediction date, calculation date, calc date]
label: [sepsis_label, sepsis, septic, outcome, target, y_true]
onset_hour: [sepsis onset hour]
alert: [alert fired, alerted, fired, alarm]

status: []
accepted: []
news2: []
onset_known: []
seen_in_training: []
present_on_admission: []
suspicion_hour: []
culture_hour: []
antibiotic_hour: []
lactate_hour: []
model_id: []
age_band: [age group]
