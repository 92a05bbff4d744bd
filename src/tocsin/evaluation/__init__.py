"""Metrics, intervals and baselines. They need only a table of scores and outcomes."""

from tocsin.evaluation.result import Evaluation
from tocsin.evaluation.summary import evaluate_scores

__all__ = ["Evaluation", "evaluate_scores"]
