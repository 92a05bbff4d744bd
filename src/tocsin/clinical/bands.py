"""Points from a table of bands, as bedside.yaml and sofa/rules.yaml write them."""

import numpy as np

from tocsin.arrays import Floats

Bands = dict[str, int]

_SIGNS = {"<": np.less, "<=": np.less_equal}


def points_for(values: Floats, bands: Bands) -> Floats:
    """The points of the first band that each value fits. NaN stays NaN."""
    fits = []
    for band in bands:
        sign, _, edge = band.partition(" ")
        fits.append(~np.isnan(values) if band == "else" else _SIGNS[sign](values, float(edge)))
    return np.select(fits, [float(points) for points in bands.values()], np.nan)
