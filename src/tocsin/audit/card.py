"""The card: all that an audit found, in the form of card.json."""

import json
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from tocsin import __version__
from tocsin.audit.calibration import Calibration
from tocsin.audit.cases import Unit
from tocsin.audit.ceilings import Check, Unchecked
from tocsin.audit.discrimination import Discrimination
from tocsin.audit.fairness import Fairness
from tocsin.audit.figures import Record
from tocsin.audit.impossibility import Impossibility
from tocsin.audit.intersections import Intersections
from tocsin.audit.measures import RESAMPLES
from tocsin.audit.model_label import ModelLabel
from tocsin.audit.periods import Periods
from tocsin.audit.population import Dataset
from tocsin.audit.specification import Criterion, Specification
from tocsin.errors import InputError, describe_faults

CARD, MARKDOWN, HTML, SCHEMA = "card.json", "card.md", "card.html", "card.schema.json"

Verdict = Literal["breach", "incomplete", "within_ceilings", "no_model"]


class Layers(Record, frozen=True):
    layer_1_discriminative: Discrimination
    layer_2_calibration: Calibration
    layer_3_group_fairness: Fairness
    layer_4_intersectional: Intersections
    layer_5_temporal: Periods


class ChecklistItem(Record, frozen=True):
    item: str
    topic: str
    status: Literal["filled", "partly filled", "open"]
    answer: str = Field(description="What the audit did or found.")
    still_needed: str = Field(description="What a person must add.")


class Artefacts(Record, frozen=True):
    stratumcard_format: list[str] = Field(default=["JSON", "Markdown", "HTML"])
    regulatory_export_schema_version: Literal["1.0"] = "1.0"
    paper_ref: str = "§5"
    code_ref: str = __name__


class Code(Record, frozen=True):
    name: str = "tocsin"
    repository: str | None = None
    license: str = "Apache-2.0"
    version: str = __version__


# The objections that a committee may overrule.
OVERRIDABLE = _BREACHED, _UNCHECKED, _FLATTERED = (
    "a ceiling is breached",
    "a ceiling could not be checked",
    "the model was trained on the audited stays",
)


class Card(Record, frozen=True):
    """tocsin's audit card. Each paper_ref is a section of the stratum-eval paper, whose card this generalises."""

    schema_version: Literal["1.0"] = "1.0"
    stratum_eval_version: str = Field(
        default="0.1.0-dev", description="The version whose card's fields this one follows."
    )
    generated: date
    verdict: Verdict = Field(description="incomplete: nothing was breached, but some ceiling could not be checked.")
    breaches: list[Check]
    unchecked: list[Unchecked]
    uncertain: list[Check] = Field(description="Within a ceiling, but by less than chance could account for.")
    model_id: str | None = Field(description="Null unless the table says that one model made all its scores.")
    operating_threshold: float | None
    equivalent_thresholds: tuple[float, float] | None = Field(
        description="Any threshold above the first and up to the second gives the table's own status."
    )
    threshold_selection_method: str | None
    unit: Unit
    is_hourly: bool = Field(description="False where the table has one row for each stay.")
    seen_in_training: bool = Field(
        description="Whether the model was trained on these stays, as far as the table says."
    )
    seed: int
    resamples: int = RESAMPLES
    limits: list[str]
    nsd_status: Literal["VALID"] = Field(default="VALID", description="On the day generated. No other gives a card.")
    nsd_validity_horizon: date
    nsd_expired: Literal[False] = Field(default=False, description="On the day generated.")
    use_case: str
    fairness_criterion: Criterion
    fairness_rationale_excerpt: str
    trade_off_language_detected: bool
    stakeholders_represented: list[str]
    stakeholders_not_represented: list[str]
    acceptable_fnr: float
    acceptable_fpr: float
    acceptable_ece: float | None
    validity_horizon: date
    sunset_condition: str
    monitoring_frequency: str
    specification: Specification
    dataset: Dataset
    model: ModelLabel
    layer_results: Layers | None = Field(description="Null on a card that was made with no scores.")
    impossibility_analysis: Impossibility
    tripod_ai: list[ChecklistItem]
    transparency_artefacts: Artefacts = Artefacts()
    code: Code = Code()
    files: list[str] = Field(default=[MARKDOWN, HTML, SCHEMA], description="Those written beside card.json.")

    def objections(self, model_id: str, threshold: float, today: date) -> list[str]:
        """Why this card does not cover that model at that threshold on that day. Empty if it does."""
        low, high = self.equivalent_thresholds or (threshold, threshold)
        faults = {
            f"it expired on {self.validity_horizon}": today >= self.validity_horizon,
            f"it is for {self.model_id or 'no one named model'}, not {model_id}": model_id != self.model_id,
            f"its threshold is not {threshold:g}": threshold != self.operating_threshold
            and not low < threshold <= high,
            _BREACHED: bool(self.breaches),
            _UNCHECKED: bool(self.unchecked),
            _FLATTERED: self.seen_in_training,
        }
        return [fault for fault, applies in faults.items() if applies]


def card_schema() -> str:
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", **Card.model_json_schema(mode="serialization")}
    return json.dumps(schema, indent=1, ensure_ascii=False) + "\n"


def load_card(path: Path) -> Card:
    """From card.json or its folder. An expired card loads: `Card.objections` says that it has expired."""
    path = path / CARD if path.is_dir() else path
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    try:
        return Card.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: is not a card that this tocsin reads ({describe_faults(error)[:300]}).") from error
