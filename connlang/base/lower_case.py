"""Lower case, by the rules of a language."""

from __future__ import annotations

import unicodedata

TURKIC = ("tr", "az")


def lower(text: str, written_in: str) -> str:
    """Returns the text in lower case. In Turkish and Azerbaijani, that of İ is i, and that of I is ı."""
    if written_in in TURKIC:
        text = unicodedata.normalize("NFC", text).replace("İ", "i").replace("I", "ı")
    return text.lower()
