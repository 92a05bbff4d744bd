"""The stratum-eval paper's experiment on the MIMIC-IV demo."""
