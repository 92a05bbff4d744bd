# The figures that the stratum-eval paper prints in its S2 and S3. A list is a figure and its 95% interval.
stays: 140
septic_stays: 58  # It prints only the prevalence.
prevalence: 0.414
prevalence_men: 0.481
prevalence_women: 0.333
test_stays: 35
test_men: 17
test_women: 18
cv_auroc: 0.884
auroc: [0.905, 0.790, 0.981]
auroc_men: [0.829, 0.569, 1.0]
auroc_women: [0.961, 0.833, 1.0]
ece_men: 0.237
ece_women: 0.110
threshold: 0.610
fnr_men: 0.429
fnr_women: 0.143
fpr_men: 0.200
fpr_women: 0.0
breaches: 1
period_spread: 0.286
