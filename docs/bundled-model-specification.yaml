# What the bundled model is audited against. No committee set these ceilings. The first is the model's own promise of
# 80% caught; the second is the example in the stratum-eval paper.
use_case: >-
  Hourly warning of sepsis in adult ICU stays, as a starting point for research and for validation at another hospital.
fairness_criterion: equalized_odds
fairness_rationale: >-
  Each group should have the same share of its sepsis missed, and of its other stays alerted on. The cost is that an
  alert is right less often in groups where sepsis is rarer.
acceptable_fnr: 0.20
acceptable_fpr: 0.25
stakeholders_represented:
  - name: The tocsin authors
    role: Developers
    affiliation: tocsin
    consultation_date: 2027-01-04
    consultation_method: Wrote this specification
stakeholders_not_represented:
  - group: Clinicians and patients
    reason: None was consulted
    mitigation: Each hospital writes its own specification, and audits on its own patients before any use
validity_horizon: 2028-01-04
sunset_condition: Retraining, or a change to the threshold or the alert policy
monitoring_frequency: at each release
groups: [sex, age_band, site]
