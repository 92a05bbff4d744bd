"""The model's two forests, and how they make one margin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tocsin.arrays import Floats
from tocsin.models.boosted.features import ROW
from tocsin.models.boosted.forest import Forest, parse_forest

# In log odds. It costs about 0.001 of early AUROC; a tighter floor costs more, and a looser one misses shock.
FLOOR_SLACK = 1.1


@dataclass(frozen=True)
class Ensemble:
    """In ICU data a patient with no tests ordered is usually well, and trees learn to take comfort in that.

    On a ward it may only mean that nobody has looked. So a second forest sees vital signs alone, and risk can
    fall only so far below what they say.
    """

    trees: str  # LightGBM's text.
    floor_trees: str | None = None
    floor_slack: float = FLOOR_SLACK

    @cached_property
    def forests(self) -> list[Forest]:
        return [parse_forest(text, ROW) for text in (self.trees, self.floor_trees) if text]

    def margins(self, features: Floats) -> Floats:
        """A row for each forest. The model's margin is the highest."""
        slacks = (0, self.floor_slack)
        return np.array([forest.margins(features) - slacks[at] for at, forest in enumerate(self.forests)])

    def contributions(self, features: Floats, margins: Floats) -> Floats:
        """Each feature's part in each hour's margin, from the forest that decided it."""
        contributions, decider = np.empty(features.shape), margins.argmax(axis=0)
        for at, forest in enumerate(self.forests):
            contributions[:, decider == at] = forest.contributions(features[:, decider == at])
        return contributions
