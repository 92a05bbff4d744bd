"""Moving a model to a new hospital, and setting a threshold that comes with a guarantee."""
