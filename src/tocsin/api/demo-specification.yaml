# An example for the simulated hospital. For your own, start from: tocsin audit --init specification.yaml
use_case: A demonstration on simulated adults. Nobody receives these alerts.
fairness_criterion: equalized_odds
fairness_rationale: >-
  Each group should have the same share of its sepsis missed, and of its other stays alerted on. The cost is that an
  alert is right less often in groups where sepsis is rarer.
acceptable_fnr: 0.25
acceptable_fpr: 0.40
stakeholders_represented:
  - name: The tocsin authors
    role: Developers
    affiliation: tocsin
    consultation_date: {today}
    consultation_method: Wrote this example
stakeholders_not_represented:
  - group: Clinicians and patients
    reason: The hospital does not exist
    mitigation: Nothing is decided by this card
validity_horizon: {expiry}
sunset_condition: Any use on real patients
monitoring_frequency: never
