"""One reader for each format. Each yields a cohort, which carries the account of what was dropped."""

from tocsin.sources.recognise import read_source
from tocsin.sources.settings import ReadOptions, ReadSettings

__all__ = ["ReadOptions", "ReadSettings", "read_source"]
