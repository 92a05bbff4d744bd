"""Metrics, intervals and baselines. They need only a table of scores and outcomes."""

from tocsin.evaluation.summary import Evaluation, evaluate_scores

__all__ = ["Evaluation", "evaluate_scores"]
