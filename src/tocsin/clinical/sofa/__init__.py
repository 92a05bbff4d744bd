"""The Sequential Organ Failure Assessment."""

from tocsin.clinical.sofa.hourly import sofa_as_known, sofa_in_hindsight
from tocsin.clinical.sofa.rules import ORGANS, RULE_SETS

__all__ = ["ORGANS", "RULE_SETS", "sofa_as_known", "sofa_in_hindsight"]
