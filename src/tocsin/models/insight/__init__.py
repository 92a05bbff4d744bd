"""InSight (Mao et al., BMJ Open 2018)."""
