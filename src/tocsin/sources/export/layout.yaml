# The names that exports give to columns other than measurements. Case, spaces and punctuation do not matter.
# Where a table has several columns for one role, the name that comes first here wins.

stay_id: [stay_id, icustay_id, icu_stay_id, patientunitstayid, stay]
admission_id: [admission_id, encounter_id, encounter, encounter number, hadm_id, visit_id, visit, visit number, csn, pat_enc_csn_id, enc_id, episode_id, case_id, hospitalization_id, spell_id]
patient_id: [patient_id, subject_id, person_id, mrn, medical record number, patient, patient number, pat_id, pt_id, pid, subject, hospital number]

time: [charttime, observation time, observed_at, obs_time, measurement time, measured_at, collection time, collected_at, collected, specimen time, effective time, event time, time taken, taken_at, datetime, date and time, timestamp, time, chart datetime, observation datetime, measurement datetime, recorded_time, recorded_at, recorded_dttm, recorded, dttm, iculos, hour, hours, hours since admission, minute, minutes]
date: [date, chartdate, observation date, measurement date]
known_at: [known_at, storetime, result time, resulted_at, resulted, result datetime, available_at, reported_at, report time, issued, entry time, entered_at, filed time]
time_zero: [time_zero, intime, unit arrival, arrival time, arrived_at, icu admission time, icu intime]
admitted_at: [admitted_at, admittime, admission time, admission datetime, hospital admission time]

# Words in brackets after a measurement's name that change nothing. Others, as in "pH (urine)", may.
remarks: [oral, tympanic, axillary, rectal, core, temporal, arterial, invasive, non-invasive, cuff, monitor, ECG, serum, plasma, blood, total, POC]

# A long table has these.
variable: [variable, variable name, measurement, measure, parameter, observation, item, item name, test, test name, lab name, component, vital, vital name, concept, loinc, loinc code, code, measurement name, observation name, label, name, type]
value: [value, valuenum, numeric value, value numeric, result, result value, measurement value, observation value, reading]
value_unit: [valueuom, uom, unit of measure, result unit, value unit, units, unit]
source_id: [source_id, result_id, observation_id, measurement_id, event_id]
status: [status, result status, observation status]

age: [age, age years, patient age]
sex: [sex, gender]
site: [site, hospital, hospital_id, facility]
unit: [care unit, ward, department, unit]
race: [race]
ethnicity: [ethnicity]
language: [language]
insurance: [insurance, payer]

onset: [onset, onset time, sepsis onset, sepsis onset time]
label: [sepsis_label, label]
