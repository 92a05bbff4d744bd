"""Models, their training and their folders."""

from tocsin.models.contract import Model
from tocsin.models.folder import load_model, save_model
from tocsin.models.kinds import KINDS, train_model
from tocsin.models.recipe import Recipe
from tocsin.models.trained import TrainedModel

__all__ = ["KINDS", "Model", "Recipe", "TrainedModel", "load_model", "save_model", "train_model"]
