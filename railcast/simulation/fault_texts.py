"""Simulated fault records in German and English, each labelled with the system it was composed from."""

from numpy.random import Generator

from railcast.simulation import wording
from railcast.simulation.draws import chance, pick

RECORDS_PER_LABEL = 80

# For each label and language: its parts, and the symptoms that are its own.
GERMAN = {
    "train-protection": (
        ("LZB", "PZB", "LZB-Antenne", "Zugbeeinflussung", "Indusi-Magnet", "Zugsicherung"),
        ("gestört, Zwangsbremsung", "Prüflauf schlägt fehl", "Übertragungsausfall", "verliert Telegramme"),
    ),
    "air-compressor": (
        ("Hauptluftpresser", "HLP", "Kompressor", "Lufttrockner", "Luftpresser", "Hauptluftbehälter"),
        ("baut keinen Druck auf", "verliert Luft", "Druck fällt unter 8 bar", "undicht, zischt"),
    ),
    "brakes": (
        ("Bremse", "Federspeicherbremse", "Führerbremsventil", "Gleitschutz", "Bremszylinder", "Bremszange"),
        ("löst nicht", "verliert Luft", "Bremsprobe fehlgeschlagen", "schleift, Rad wird heiß"),
    ),
    "doors": (
        ("Tür", "Einstiegstür", "Türschloss", "Maschinenraumtür", "Türsteuerung", "Trittstufe"),
        ("klemmt", "schließt nicht", "verriegelt nicht", "öffnet während der Fahrt"),
    ),
    "traction": (
        ("Fahrmotor", "Stromrichter", "Antrieb", "Getriebe", "Wechselrichter", "Hauptschalter"),
        ("keine Zugkraft", "schaltet beim Anfahren ab", "wird heiß", "Erdschluss, Leistung halbiert"),
    ),
    "air-conditioning": (
        ("Klimaanlage", "Heizung", "Klimakompressor", "Lüftung", "Thermostat", "Klimagerät"),
        ("kühlt nicht", "bläst nur kalte Luft", "tropft", "Führerraum viel zu warm"),
    ),
}
ENGLISH = {
    "train-protection": (
        ("LZB", "train protection", "cab signalling", "ATP antenna", "balise reader"),
        ("forces an emergency stop", "fails its self-test", "loses transmission", "shows no target speed"),
    ),
    "air-compressor": (
        ("main compressor", "air compressor", "air dryer", "main reservoir", "compressor motor"),
        ("builds no pressure", "leaks air", "pressure drops below 8 bar", "slow to fill the tank"),
    ),
    "brakes": (
        ("brake", "parking brake", "driver's brake valve", "wheel slide protection", "brake cylinder"),
        ("does not release", "leaks air", "fails the brake test", "drags, wheel runs hot"),
    ),
    "doors": (
        ("door", "cab door", "door lock", "door control", "sliding step"),
        ("is stuck", "will not close", "does not lock", "opens while moving"),
    ),
    "traction": (
        ("traction motor", "converter", "gearbox", "inverter", "main circuit breaker"),
        ("gives no tractive effort", "trips when starting", "runs hot", "earth fault, power halved"),
    ),
    "air-conditioning": (
        ("air conditioning", "cab heater", "HVAC compressor", "ventilation", "thermostat"),
        ("does not cool", "blows cold air only", "drips water", "leaves the cab too warm"),
    ),
}
GERMAN_SYMPTOMS = ("defekt", "gestört", "ausgefallen", "macht Geräusche", "meldet sporadisch Fehler")
ENGLISH_SYMPTOMS = ("faulty", "has failed", "out of order", "is noisy", "shows an intermittent fault")
ENGLISH_OPENINGS = ("", "", "", "Driver reports ", "Cab 1: ", "Cab 2: ", "Found at inspection: ")
ENGLISH_CLOSINGS = ("", "", "", " after departure", " in the yard", ", reset did not help", ", train delayed")


def draw_fault_texts(rng: Generator) -> list[tuple[str, str]]:
    """Texts and their labels. No text repeats, since a repeat on both sides of a split flatters a test."""
    labels: dict[str, str] = {}
    for count, label in enumerate(GERMAN, start=1):
        while len(labels) < count * RECORDS_PER_LABEL:
            labels.setdefault(_draw_text(rng, label), label)
    records = list(labels.items())
    return [records[at] for at in rng.permutation(len(records))]


def _draw_text(rng: Generator, label: str) -> str:
    if chance(rng, 0.55):
        text = wording.as_noted(rng, _fault(rng, *GERMAN[label], GERMAN_SYMPTOMS))
    else:
        fault = _fault(rng, *ENGLISH[label], ENGLISH_SYMPTOMS)
        text = pick(rng, ENGLISH_OPENINGS) + fault + pick(rng, ENGLISH_CLOSINGS)
    return wording.mistyped(rng, text) if chance(rng, wording.TYPO_SHARE) else text


def _fault(rng: Generator, parts: tuple[str, ...], own: tuple[str, ...], general: tuple[str, ...]) -> str:
    return f"{pick(rng, parts)} {pick(rng, own if chance(rng, 0.65) else general)}"
