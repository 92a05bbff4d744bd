"""prodrome's parse, features and prediction. It runs in prodrome's own environment, and prints their seconds."""

import json
import os
import sys
import time
from pathlib import Path

import pandas as pd
from prodrome.data.parse import parse_site
from prodrome.features.causal import CausalFeatures
from prodrome.models.gbdt import GradientBoosting

seconds = {}


def timed(step, work):
    started = time.perf_counter()
    result = work()
    seconds[step] = time.perf_counter() - started
    return result


table = timed("parse", lambda: pd.concat([parse_site(Path(sys.argv[1]), site)[0] for site in "AB"], ignore_index=True))
features = timed("features", lambda: CausalFeatures().build(table))

# As its default is trained: on three fifths of hospital A, and stopping early. More threads than cores would slow it.
patients = table.loc[table["site"] == "A", "patient_id"].unique()
fifths = [table[table["patient_id"].isin(patients[first::5])] for first in range(4)]
model = GradientBoosting(n_jobs=os.process_cpu_count())
model.fit(CausalFeatures().build(pd.concat(fifths[:3], ignore_index=True)), CausalFeatures().build(fifths[3]))
timed("prediction", lambda: model.predict_risk(features))
print(json.dumps(seconds))
