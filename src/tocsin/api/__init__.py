"""The public functions, one for each command. Bad input raises `InputError`.

Each is loaded when it is first used, so that scoring one patient does not wait for the audit and the studies.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tocsin.errors import InputError

__all__ = [
    "Adaptation",
    "Demo",
    "DemoWard",
    "InputError",
    "Replay",
    "adapt",
    "audit",
    "create_account",
    "create_token",
    "demo",
    "disable_account",
    "download",
    "evaluate",
    "export",
    "import_cohort",
    "init_specification",
    "inspect",
    "label",
    "list_accounts",
    "list_tokens",
    "replay",
    "review_agreement",
    "revoke_token",
    "score",
    "serve",
    "serve_demo",
    "set_password",
    "study",
    "train",
]

_MODULES = {
    "access": [
        "create_account",
        "create_token",
        "disable_account",
        "list_accounts",
        "list_tokens",
        "revoke_token",
        "set_password",
    ],
    "adapting": ["Adaptation", "adapt"],
    "auditing": ["audit", "init_specification"],
    "data": ["download", "export", "import_cohort", "inspect"],
    "demo_ward": ["DemoWard", "serve_demo"],
    "demonstration": ["Demo", "demo"],
    "labelling": ["label", "review_agreement"],
    "replaying": ["Replay", "replay"],
    "scoring": ["score", "train"],
    "serving": ["serve"],
    "studies": ["study"],
    "validation": ["evaluate"],
}

if TYPE_CHECKING:
    from tocsin.api.access import (
        create_account,
        create_token,
        disable_account,
        list_accounts,
        list_tokens,
        revoke_token,
        set_password,
    )
    from tocsin.api.adapting import Adaptation, adapt
    from tocsin.api.auditing import audit, init_specification
    from tocsin.api.data import download, export, import_cohort, inspect
    from tocsin.api.demo_ward import DemoWard, serve_demo
    from tocsin.api.demonstration import Demo, demo
    from tocsin.api.labelling import label, review_agreement
    from tocsin.api.replaying import Replay, replay
    from tocsin.api.scoring import score, train
    from tocsin.api.serving import serve
    from tocsin.api.studies import study
    from tocsin.api.validation import evaluate
else:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
