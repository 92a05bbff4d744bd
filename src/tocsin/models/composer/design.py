"""COMPOSER's parts and settings. The defaults are the paper's; docs/papers.md marks the choices that are ours."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    weighting: bool = True
    gate: bool = True
    # On PhysioNet 2019 this teaches a model to alarm on every long stay, so only studies use it.
    elapsed_time: bool = False

    encoder_units: int = 40
    predictor_units: int = 25
    learning_rate: float = 0.01
    l1: float = 1e-3
    l2: float = 1e-3
    batch_hours: int = 10_000  # Half of them septic.
    max_epochs: int = 500
    # Each input is multiplied by 1 plus this much Gaussian noise. Without it the network learns patients by heart.
    input_noise: float = 1.0

    domain_units: int = 25
    domain_penalty: float = 1e-4  # Both L1 and L2.


PAPERS = Design()
FFNN = Design(weighting=False, gate=False)
