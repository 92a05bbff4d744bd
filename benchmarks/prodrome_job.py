"""prodrome's parse and features. It runs in prodrome's own environment, and prints its seconds."""

import sys
import time
from pathlib import Path

import pandas as pd
from prodrome.data.parse import parse_site
from prodrome.features.causal import CausalFeatures

started = time.perf_counter()
table = pd.concat([parse_site(Path(sys.argv[1]), site)[0] for site in "AB"], ignore_index=True)
CausalFeatures().build(table)
print(time.perf_counter() - started)
