"""The public functions, one for each command. Bad input raises `InputError`."""

from tocsin.api.auditing import audit, init_specification
from tocsin.api.data import download, export, import_cohort, inspect
from tocsin.api.demo import Demo, demo
from tocsin.api.labelling import label, review_agreement
from tocsin.api.scoring import score, train
from tocsin.api.studies import study
from tocsin.api.validation import evaluate
from tocsin.errors import InputError

__all__ = [
    "Demo",
    "InputError",
    "audit",
    "demo",
    "download",
    "evaluate",
    "export",
    "import_cohort",
    "init_specification",
    "inspect",
    "label",
    "review_agreement",
    "score",
    "study",
    "train",
]
