# PhysioNet's open data sets that tocsin reads. `project` is the folder under https://physionet.org/files.

physionet-2019:
  title: PhysioNet/Computing in Cardiology Challenge 2019
  project: challenge-2019/1.0.0
  licence: ODbL 1.0 in its LICENSE.txt; CC BY 4.0 on its page
  credit: "Reyna et al., Early Prediction of Sepsis from Clinical Data: the PhysioNet/CinC Challenge 2019, version 1.0.0"
  # Where SHA256SUMS.txt lists nothing in one of these folders, its files are found on its index page.
  unlisted:
    folders: [training/training_setA, training/training_setB]
    suffix: .psv
    begins: HR|O2Sat|
  caveat: Stay files that SHA256SUMS.txt does not list are checked only by their length and header.

mimic-iv-demo:
  title: MIMIC-IV Clinical Database Demo
  project: mimic-iv-demo/2.2
  licence: ODbL 1.0
  credit: Johnson et al., MIMIC-IV Clinical Database Demo, version 2.2

mimic-iv-ed-demo:
  title: MIMIC-IV-ED Demo
  project: mimic-iv-ed-demo/2.2
  licence: ODbL 1.0
  credit: Johnson et al., MIMIC-IV-ED Demo, version 2.2

mimic-iv-fhir-demo:
  title: MIMIC-IV Clinical Database Demo on FHIR
  project: mimic-iv-fhir-demo/2.1.0
  licence: ODbL 1.0
  credit: Bennett et al., MIMIC-IV Clinical Database Demo on FHIR, version 2.1.0

mimic-iv-meds-demo:
  title: MIMIC-IV demo in MEDS
  project: mimic-iv-demo-meds/0.0.1
  licence: ODbL 1.0
  credit: van de Water et al., MIMIC-IV demo data in the Medical Event Data Standard (MEDS), version 0.0.1

mimic-iii-demo:
  title: MIMIC-III Clinical Database Demo
  project: mimiciii-demo/1.4
  licence: ODbL 1.0
  credit: Johnson et al., MIMIC-III Clinical Database Demo, version 1.4

eicu-demo:
  title: eICU Collaborative Research Database Demo
  project: eicu-crd-demo/2.0.1
  licence: ODbL 1.0
  credit: Pollard et al., eICU Collaborative Research Database; demo version 2.0.1
  skip: [sqlite/]  # The same tables again.
