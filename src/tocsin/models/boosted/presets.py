"""What the boosted model is trained for."""

from dataclasses import dataclass, replace

# Many small steps average out the trees' own randomness. In a small cohort the patients' is far larger.
_SEPTIC_STAYS_FOR_ALL_ROUNDS, _LEAST_SHARE_OF_ROUNDS = 1000, 0.2


@dataclass(frozen=True)
class Preset:
    rounds: int
    learning_rate: float
    # Maximise the Challenge's utility by any means, elapsed time and the habits of its records included.
    for_utility: bool

    def sized_for(self, septic_stays: int) -> Preset:
        share = min(max(septic_stays / _SEPTIC_STAYS_FOR_ALL_ROUNDS, _LEAST_SHARE_OF_ROUNDS), 1)
        return replace(self, rounds=round(self.rounds * share), learning_rate=self.learning_rate / share**0.5)


PRESETS = {
    "default": Preset(rounds=650, learning_rate=0.035, for_utility=False),
    "challenge": Preset(rounds=700, learning_rate=0.035, for_utility=True),
}
