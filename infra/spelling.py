"""One spelling for words that users type in many ways."""

import unicodedata

_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def folded(text: str) -> str:
    """Without differences of case, character width or umlaut spelling."""
    return unicodedata.normalize("NFKC", text).casefold().translate(_UMLAUTS)


def squeezed(text: str) -> str:
    """Folded, and without spaces or punctuation: `Machine ID` and `machine_id` become the same."""
    return "".join(filter(str.isalnum, folded(text)))
