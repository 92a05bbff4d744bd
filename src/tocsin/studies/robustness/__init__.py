"""How a model fares on thin, late and damaged charts, and at hospitals that it was not trained at."""
