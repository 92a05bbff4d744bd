"""Getting open data sets."""
