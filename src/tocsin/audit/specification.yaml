# The normative specification: what your committee requires of a sepsis score.
# Fill it in before anyone has seen results. tocsin audit refuses it until every required field has a value.
# Put text in quotes if it holds ": " or " #".

# Who is scored, who receives the alert, and what they do about it.
use_case:

# The sense in which groups are to be treated alike. They cannot all hold where sepsis is commoner in one group.
#   equalized_odds       the same share of sepsis is missed, and the same share of others is alerted on
#   calibration          a given risk means the same in every group
#   demographic_parity   the same share of every group is alerted on
fairness_criterion:

# Why that criterion, and what is given up for it: who bears more missed cases or more false alarms.
# What is given up may go in trade_off instead.
fairness_rationale:
# trade_off:

# Ceilings for every group, from 0 to 1. They are shares of stays, or of hours with --unit hour.
# The false negative rate: septic stays with no alert in the 12 hours before onset.
acceptable_fnr:
# The false positive rate: stays without sepsis that had any alert.
acceptable_fpr:
# Optional: expected calibration error, over ten bins of equal width.
# acceptable_ece:

# Optional: the share of alerts that you expect to be right. The audit says whether the ceilings allow it in all groups.
# expected_ppv:

# Those who were consulted: at least one. Repeat the five lines for each. Dates are written YYYY-MM-DD.
stakeholders_represented:
  - name:
    role:
    affiliation:
    consultation_date:
    consultation_method:

# Those who are affected but were not consulted. If there are none, write: stakeholders_not_represented: []
stakeholders_not_represented:
  - group:
    reason:
    mitigation:

# The day on which this specification, and every card made from it, expires.
validity_horizon:

# What ends the approval sooner, such as retraining or a new definition of sepsis.
sunset_condition:

# How often the audit is repeated.
monitoring_frequency:

# Optional: the columns to audit by, each with at most 50 groups.
# The default is whichever the data has of these:
# groups: [sex, age_band, race, ethnicity, language, insurance]

# Optional: where the score alerts. The default is the table's own status. A number, youden, or a sensitivity:
# threshold: {sensitivity: 0.8}
