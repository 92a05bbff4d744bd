# The names that exports give to columns other than measurements, by role. Case, spaces and punctuation do not matter.
# Where a table has several columns for one role, the name that comes first here wins.
# A name that ends in "time" also stands for "datetime", "timestamp" and "dttm", and for a pair of "date" and "time".

ids:
  stay_id: [stay_id, icustay_id, icu_stay_id, patientunitstayid, stay]
  admission_id: [admission_id, encounter_id, encounter, encounter number, hadm_id, visit_id, visit, visit number, csn, pat_enc_csn_id, enc_id, episode_id, case_id, hospitalization_id, spell_id]
  patient_id: [patient_id, subject_id, person_id, mrn, medical record number, patient, patient number, pat_id, pt_id, pid, subject, hospital number]

measurements:
  time: [charttime, observation time, observed_at, obs_time, measurement time, measured_at, collection time, collect time, collected_at, collected time, collected, specimen time, sample time, draw time, drawn_at, effective time, event time, time taken, taken_at, time, recorded_time, recorded_at, recorded, lab time, test time, iculos, hour, hours, hours since admission, minute, minutes]
  known_at: [known_at, storetime, result time, resulted_at, resulted time, resulted, available_at, reported_at, report time, issued, entry time, entered_at, filed time]
  value_unit: [valueuom, uom, unit of measure, result unit, result units, value unit, units, unit]
  status: [result status, observation status, status]
  specimen: [specimen type, specimen source, sample type, specimen, sample, fluid]
  label: [sepsis_label, label]

# A long table has these too.
long:
  variable: [variable, variable name, measurement, measure, parameter, observation, item, item name, test, test name, lab name, lab, lab test, analyte, component, component name, vital, vital name, concept, loinc, loinc code, code, measurement name, observation name, label, name, type, description]
  value: [value, valuenum, numeric value, value numeric, result, result value, measurement value, observation value, lab value, reading]
  source_id: [source_id, result_id, observation_id, measurement_id, event_id]

# In a table of stays, or beside the measurements.
facts:
  time_zero: [time_zero, intime, unit arrival, arrival time, arrived_at, arrival, icu admission time, icu admit time, icu intime]
  ended_at: [ended_at, outtime, icu outtime, icu discharge time, departure time, departure, left_at]
  admitted_at: [admitted_at, admittime, admission time, hospital admission time, hospital admit time, admitted]
  discharged_at: [discharged_at, dischtime, discharge time, hospital discharge time, discharged]
  died_at: [died_at, death time]
  comfort_care_at: [comfort_care_at, comfort care time, comfort measures time, comfort care]
  disposition: [disposition, discharge disposition, discharge location, discharge destination, discharge status]
  died: [died, died in hospital, hospital_expire_flag, hospital mortality, in-hospital mortality, in-hospital death]
  setting: [setting, care setting, patient class, encounter class, encounter type]
  age: [age, age years, patient age, age at admission]
  sex: [sex, gender]
  site: [site, hospital, hospital_id, facility]
  unit: [care unit, first_careunit, ward, department, unit]
  race: [race]
  ethnicity: [ethnicity]
  language: [language]
  insurance: [insurance, payer]
  onset: [onset, onset time, sepsis onset, sepsis onset time]

# Only in a table that is plainly of stays.
stays:
  time_zero: [start time, start, stay start, encounter start, visit start]
  ended_at: [end time, end, stop time, stop, stay end, encounter end, visit end]

drugs:
  drug: [drug, drug name, medication, medication name, med name, med, medicine, generic name, antibiotic, antibiotic name, antimicrobial, vasopressor, agent, order name, item, item name, label, description, name]
  time: [administration time, admin time, administered_at, administered time, given_at, given time, time given, taken time, charttime, time, hour, hours, minute, minutes]
  start: [start time, start, started_at, started, order start time, order time, ordered_at]
  stop: [stop time, stop, end time, end, stopped_at, stopped, ended_at, order end time, order stop time]
  route: [route, admin route, administration route, med route]
  dose: [rate, dose, dosage, dose amount, dose_val_rx, amount, value]
  dose_unit: [rate unit, rate units, rateuom, dose unit, dose units, dose_unit_rx, amountuom, uom, units, unit]
  status: [administration status, admin status, mar action, action, status, order status, given, administered]
  prophylactic: [prophylactic, is prophylactic, prophylaxis, indication]

cultures:
  time: [culture time, blood culture time, collection time, collect time, collected_at, collected time, collected, specimen time, sample time, draw time, drawn_at, taken_at, time taken, charttime, time, order time, ordered_at, hour, hours, minute, minutes]
  known_at: [known_at, result time, resulted_at, resulted time, resulted, storetime, reported_at, report time]
  specimen: [specimen type, specimen source, spec_type_desc, sample type, specimen, sample, culture site, culture source, source, fluid, site]
  culture: [culture, culture type, culture name, test, test name, order name, procedure, type, description]
  result: [culture result, blood culture result, blood culture, result, positive, is positive, growth, outcome, value]
  organism: [organism, organism name, org_name, pathogen, isolate]
  cancelled: [cancelled, canceled, is cancelled]
  status: [result status, order status, status]

diagnoses:
  icd_code: [icd_code, icd10_code, icd10, icd10cm, icd10_cm_code, icd9_code, icd9, icd, icd codes, diagnosis code, diagnosis codes, dx code, dx, code, diagnosis]
  icd_version: [icd_version, code system, code type, coding system, system, version]
  time: [diagnosis time, recorded_at, time]

# Words in brackets after a measurement's name that change nothing. Others, as in "pH (urine)", may.
remarks: [oral, tympanic, axillary, rectal, core, temporal, arterial, invasive, non-invasive, cuff, monitor, ECG, serum, plasma, blood, total, POC]
