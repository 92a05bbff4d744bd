"""Splits by patient that depend on ids and a seed, and never on the order of rows."""

from hashlib import blake2b

import polars as pl


def draw(ids: pl.Series, seed: int) -> pl.Series:
    """A random number for each id that is the same on every machine and in every version."""
    digests = (blake2b(f"{seed}:{name}".encode(), digest_size=7).digest() for name in ids)
    return pl.Series("draw", [int.from_bytes(digest) for digest in digests], pl.Int64)


def assign_folds(stays: pl.DataFrame, folds: int, seed: int) -> pl.DataFrame:
    """`patient_id` and `fold`, with septic patients spread evenly over the folds."""
    patients = stays.group_by("patient_id").agg(pl.col("septic").any())
    shuffled = patients.with_columns(draw(patients["patient_id"], seed)).sort("septic", "draw")
    return shuffled.select("patient_id", fold=pl.int_range(pl.len()) % folds)
