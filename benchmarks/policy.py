"""Early burden under the plain snooze and under the default model's policy, from `study cross-validation`'s scores."""

import sys

from tocsin.alerting import ONCE_A_SHIFT, PLAIN_SNOOZE
from tocsin.evaluation.burden import burden_curve, cheapest_point, walk_to_onset
from tocsin.evaluation.score_table import read_scores

walk = walk_to_onset(read_scores(sys.argv[1]).hours, early=True)
for name, repeats in {"The plain snooze": PLAIN_SNOOZE, "The default model's policy": ONCE_A_SHIFT}.items():
    best = cheapest_point(burden_curve(walk, repeats))
    print(
        f"{name}: {best['false_alerts_per_100_days']:.0f} false alerts per 100 days, with {best['caught']:.1%} caught"
    )
