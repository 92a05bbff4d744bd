"""Units, under the many ways that they are written."""

import unicodedata

from tocsin.dictionary.files import read_beside


def _key(written: str) -> str:
    # NFKC turns the micro sign into Greek mu, and superscripts into digits.
    text = unicodedata.normalize("NFKC", written).casefold()
    return "".join(text.translate({0x3BC: "u", 0xD7: "x", ord("_"): " "}).split())


_UNITS = {_key(text): unit for unit, others in read_beside(__file__).items() for text in (unit, *others)}


def unit_named(written: str) -> str | None:
    """The dictionary's spelling of a unit, if it is known."""
    return _UNITS.get(_key(written))
