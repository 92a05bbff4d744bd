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

# Words in brackets after a measurement's name that change nothing. Others, as in "pH (urine)", may.
remarks: [oral, tympanic, axillary, rectal, core, temporal, arterial, invasive, non-invasive, cuff, monitor, ECG, serum, plasma, blood, total, POC]
