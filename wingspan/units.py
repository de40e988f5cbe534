"""Which texts are units, and how lengths and masses convert."""

import re
import unicodedata

import numpy as np

from wingspan.arrays import Floats

# Whole nanometres and nanograms, so that a factor is rounded only once.
_LENGTHS = {"nm": 1, "µm": 10**3, "mm": 10**6, "cm": 10**7, "dm": 10**8, "m": 10**9, "km": 10**12}
_LENGTHS |= {"in": 25_400_000, "ft": 304_800_000}
_MASSES = {"ng": 1, "µg": 10**3, "mg": 10**6, "g": 10**9, "kg": 10**12}
_MASSES |= {"oz": 28_349_523_125, "lb": 453_592_370_000}
# Not `min`, `second` or `foot`, which in brackets more often say which measurement it is.
_OTHERS = "% ‰ o/oo ° °C °F deg rad px s ms h Hz kHz ml µl mN mJ mW dB ppm count ratio"

_PREFIXES = {"nano": "n", "micro": "µ", "milli": "m", "centi": "c", "deci": "d", "": "", "kilo": "k"}
_BASES = {"metre": "m", "meter": "m", "gram": "g", "gramme": "g"}
_WORDS = {prefix + base: p + b for prefix, p in _PREFIXES.items() for base, b in _BASES.items()}
_WORDS |= {"micron": "µm", "inch": "in", "ounce": "oz", "pound": "lb", "lb": "lb"}
_WORDS |= {"degree": "deg", "pixel": "px", "sec": "s"}
_SYMBOLS = {
    **{symbol.lower(): symbol for symbol in [*_LENGTHS, *_MASSES, *_OTHERS.split()]},
    **{word + plural: symbol for word, symbol in _WORDS.items() for plural in ("", "s")},
    **{"um": "µm", "ug": "µg", "mcg": "µg", "gm": "g", "inches": "in", "feet": "ft", "seconds": "s"},
}


def unit_symbol(text: str) -> str | None:
    """The usual symbol for a unit, or None for other text, such as the `left` of `Length (left)`."""
    text = unicodedata.normalize("NFKC", text).strip().removesuffix(".")
    if text in ("Mg", "Mm"):  # Mega, or milli in title case? Keep it as typed, which converts to nothing.
        return text
    text = text.lower().replace("\N{GREEK SMALL LETTER MU}", "µ").replace("^", "")
    parts = [re.fullmatch(r"(\D+)([23]?)", part.strip()) for part in text.split("/", 2)]
    if all(part and part[1] in _SYMBOLS for part in parts):  # mm, mm2, mg/mm2
        return "/".join(_SYMBOLS[part[1]] + part[2] for part in parts if part)
    return _SYMBOLS.get(text)


def is_length(unit: str | None) -> bool:
    return unit in _LENGTHS


def conversion(source: str, target: str) -> float | None:
    """What to multiply a value in `source` by to have it in `target`, or None if nothing will do."""
    for sizes in (_LENGTHS, _MASSES):
        if source in sizes and target in sizes:
            return sizes[source] / sizes[target]
    return 1.0 if source == target else None


def units_like(unit: str) -> dict[str, float]:
    """The other units of its kind, each with its size in this one."""
    sizes = {other: conversion(other, unit) for other in (*_LENGTHS, *_MASSES) if other != unit}
    return {other: size for other, size in sizes.items() if size}


@np.errstate(all="ignore")
def without_rounding_error(converted: Floats) -> Floats:
    """To fifteen digits, so that 72.8 mm is 7.28 cm and not 7.279999999999999."""
    decimals = 14 - np.floor(np.log10(np.abs(converted)))
    scale = 10.0**decimals
    # Only these powers of ten are exact.
    return np.where((decimals >= 0) & (decimals <= 22), np.round(converted * scale) / scale, converted)
