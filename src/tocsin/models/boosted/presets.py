"""What the boosted model is trained for."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    rounds: int
    learning_rate: float
    # Maximise the Challenge's utility by any means, elapsed time and the habits of its records included.
    for_utility: bool


PRESETS = {
    "default": Preset(rounds=500, learning_rate=0.045, for_utility=False),
    "challenge": Preset(rounds=600, learning_rate=0.04, for_utility=True),
}
