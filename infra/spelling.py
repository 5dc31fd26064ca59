"""One spelling for words that users type in many ways."""

import unicodedata

TRUE = ("true", "yes", "ja", "wahr", "on", "ein", "是")
FALSE = ("false", "no", "nein", "falsch", "off", "aus", "否")
YES, NO = (*TRUE, "1", "x", "y", "j"), (*FALSE, "0", "n")
"""With the marks that mean true and false only where a variable is known to be boolean."""
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def folded(text: str) -> str:
    """Without differences of case, character width or umlaut spelling."""
    return unicodedata.normalize("NFKC", text).casefold().translate(_UMLAUTS)


def squeezed(text: str) -> str:
    """Folded, and without spaces or punctuation: `Machine ID` and `machine_id` become the same."""
    return "".join(filter(str.isalnum, folded(text)))
