"""An open sepsis early-warning system. The public functions are in `tocsin.api`."""

__version__ = "0.1.0"
