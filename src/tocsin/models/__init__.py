"""Models, their training and their folders."""

from tocsin.models.boosted.model import BoostedModel
from tocsin.models.boosted.training import train_boosted
from tocsin.models.contract import Model
from tocsin.models.folder import TRAINABLE, load_model, save_model
from tocsin.models.recipe import Recipe

__all__ = ["TRAINABLE", "BoostedModel", "Model", "Recipe", "load_model", "save_model", "train_boosted"]
