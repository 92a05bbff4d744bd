"""Experiments that train and judge models."""
