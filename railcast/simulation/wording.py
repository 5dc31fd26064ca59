"""How hotline operators write: in German, in haste, and each in their own way."""

from dataclasses import dataclass

from numpy.random import Generator

from railcast.simulation.draws import chance, pick
from railcast.simulation.failure_types import FailureType

TYPO_SHARE = 0.1

OPENINGS = ("", "", "", "", "Tf meldet: ", "lt. Tf ", "Anruf Tf: ", "Führerraum 1: ", "Führerraum 2: ")
CLOSINGS = (
    *("",) * 5,
    " bei Fulda",
    " in Mannheim Rbf",
    " vor Würzburg",
    " in Maschen",
    " beim Aufrüsten",
    "; Leitstelle informiert",
    ", Werkstatt verständigt",
)
WITHOUT_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue", "ß": "ss"})
KEYBOARD_ROWS = ("qwertzuiopü", "asdfghjklöä", "yxcvbnm")


@dataclass(frozen=True)
class LesserDefect:
    component: str
    complaints: tuple[str, ...]
    repair: str
    cost: float


LESSER_DEFECTS = (
    LesserDefect(
        "TUER", ("Tür klemmt", "Tür schließt nicht", "Türschloss defekt"), "Türschloss getauscht", 320
    ),
    LesserDefect(
        "WISCHER",
        ("Scheibenwischer defekt", "Wischer bleibt stehen", "Waschanlage ohne Funktion"),
        "Wischermotor getauscht",
        260,
    ),
    LesserDefect(
        "KLIMA",
        ("Klimaanlage ausgefallen", "Heizung bleibt kalt", "Klimaanlage kühlt nicht"),
        "Klimagerät instand gesetzt",
        900,
    ),
    LesserDefect("FUNK", ("Zugfunk gestört", "Zugfunk bucht sich nicht ein"), "Funkgerät getauscht", 1_100),
    LesserDefect("LICHT", ("Spitzensignal dunkel", "Pultbeleuchtung flackert"), "Leuchtmittel erneuert", 90),
    LesserDefect(
        "STROMABNEHMER",
        ("Stromabnehmer hebt nicht", "Schleifleiste ausgebrochen"),
        "Stromabnehmer instand gesetzt",
        1_500,
    ),
)


def complaint(rng: Generator, failure_type: FailureType, *, looks_real: bool) -> str:
    """A false alarm tends to sound vaguer than a real fault, but either can sound like the other."""
    firm = chance(rng, 0.75 if looks_real else 0.3)
    symptom = pick(rng, failure_type.firm_symptoms if firm else failure_type.vague_symptoms)
    return f"{pick(rng, failure_type.subjects)} {symptom}"


def as_noted(rng: Generator, complaint: str) -> str:
    text = pick(rng, OPENINGS) + complaint + pick(rng, CLOSINGS)
    if chance(rng, 0.35):
        text = text.translate(WITHOUT_UMLAUTS)
    if chance(rng, 0.15):
        text = text.lower() if chance(rng, 0.6) else text.upper()
    return text


def mistyped(rng: Generator, text: str) -> str:
    """One slip of the fingers, as likely in a keyword as anywhere else."""
    while True:
        at = pick(rng, range(len(text) - 1))
        before, key, following, after = text[:at], text[at], text[at + 1], text[at + 2 :]
        dropped = following
        slips = (dropped, following + key, key + key + following, _next_key(key) + following)
        slipped = before + (pick(rng, slips) if key.isalpha() else dropped) + after
        if slipped != text:
            return slipped


def _next_key(key: str) -> str:
    for row in KEYBOARD_ROWS:
        if (at := row.find(key.lower())) >= 0:
            neighbour = row[at + 1 if at + 1 < len(row) else at - 1]
            return neighbour.upper() if key.isupper() else neighbour
    return key
