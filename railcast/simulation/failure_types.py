"""The two failure types: how often they occur, how they show in the logs, and how people write of them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FailureType:
    name: str
    component: str
    system: str
    keywords: tuple[str, ...]
    failures_per_year: float

    precursor_share: float
    lead_days: tuple[int, int]
    leak_share: float
    """Of the precursors, those that include an air leak."""

    warning_codes: tuple[tuple[int, str, str], ...]
    """Code, subsystem and description of what a worn part sets off more often than a sound one."""
    malfunction_codes: tuple[tuple[int, str, str], ...]

    subjects: tuple[str, ...]
    """What drivers call it. Each holds one of the keywords."""
    firm_symptoms: tuple[str, ...]
    vague_symptoms: tuple[str, ...]
    repairs: tuple[str, ...]
    repair_cost: float


TRAIN_PROTECTION = FailureType(
    name="train-protection",
    component="LZB",
    system="Train protection",
    keywords=("LZB", "PZB", "Linienzugbeeinflussung", "Zugbeeinflussung", "Zugsicherung"),
    failures_per_year=2.2,
    precursor_share=0.6,
    lead_days=(2, 21),
    leak_share=0.0,
    warning_codes=(
        (2110, "Antenna", "LZB receive level low"),
        (2111, "Antenna", "LZB telegram lost"),
        (2112, "Antenna", "LZB transmission interrupted"),
        (2120, "Odometry", "LZB wheel sensor implausible"),
        (2121, "Odometry", "LZB position corrected"),
        (2130, "Computer", "LZB computer channels disagree"),
        (2131, "Computer", "LZB computer restarted"),
        (2132, "Computer", "LZB supply voltage dip"),
    ),
    malfunction_codes=(
        (2190, "Computer", "LZB malfunction"),
        (2191, "Computer", "LZB switched off by fault"),
    ),
    subjects=(
        *("LZB",) * 4,
        "LZB/PZB",
        "PZB/LZB",
        "LZB-Rechner",
        "LZB-Anlage",
        "Linienzugbeeinflussung",
        "Zugbeeinflussung",
        "Zugsicherung",
    ),
    firm_symptoms=(
        "gestört",
        "defekt",
        "ausgefallen, Störschalter eingelegt",
        "löst Zwangsbremsung aus",
        "Prüflauf schlägt fehl",
        "ohne Funktion, Weiterfahrt mit 50 km/h",
        "Totalausfall, Neustart erfolglos",
        "nimmt die Führung nicht auf",
    ),
    vague_symptoms=(
        "gestört",
        "Leuchtmelder blinkt kurz",
        "zeitweise Übertragungsausfall",
        "Störmeldung im Display, nach Neustart weg",
        "meldet sporadisch Fehler",
        "Anzeige flackert, bitte prüfen",
    ),
    repairs=(
        "LZB Empfangsantenne getauscht",
        "LZB Rechnerbaugruppe getauscht",
        "LZB Wegimpulsgeber erneuert",
        "LZB Netzteil getauscht",
        "LZB Antennenkabel instand gesetzt",
    ),
    repair_cost=2_400,
)

AIR_COMPRESSOR = FailureType(
    name="air-compressor",
    component="HLP",
    system="Air supply",
    keywords=("HLP", "Hauptluftpresser", "Luftpresser", "Kompressor"),
    failures_per_year=1.5,
    precursor_share=0.75,
    lead_days=(5, 35),
    leak_share=0.8,
    warning_codes=(
        (4110, "Compressor", "Main compressor run time exceeded"),
        (4111, "Compressor", "Main compressor oil temperature high"),
        (4112, "Compressor", "Main compressor motor current high"),
        (4113, "Compressor", "Main compressor start delayed"),
        (4120, "Air dryer", "Air dryer regeneration incomplete"),
        (4121, "Air dryer", "Air dryer dew point high"),
        (4130, "Main tank", "Main tank pressure rises slowly"),
        (4131, "Main tank", "Main tank pressure low"),
    ),
    malfunction_codes=(
        (4190, "Compressor", "Main compressor malfunction"),
        (4191, "Compressor", "Main compressor circuit breaker tripped"),
    ),
    subjects=(*("HLP", "Hauptluftpresser") * 2, "Luftpresser", "Kompressor", "HLP-Motor"),
    firm_symptoms=(
        "defekt",
        "gestört",
        "ausgefallen",
        "läuft nicht an",
        "baut keinen Druck auf",
        "läuft dauernd, Druck fällt unter 8 bar",
        "Schutzschalter löst wiederholt aus",
        "verliert Öl und wird heiß",
    ),
    vague_symptoms=(
        "gestört",
        "läuft gefühlt zu oft",
        "macht zeitweise Geräusche",
        "Störmeldung im Display, nach Neustart weg",
        "braucht morgens etwas länger",
        "riecht warm, bitte prüfen",
    ),
    repairs=(
        "Hauptluftpresser getauscht",
        "HLP Rückschlagventil erneuert",
        "HLP Druckleitung abgedichtet",
        "HLP Motorschütz getauscht",
        "Luftpresser Wellendichtring erneuert",
    ),
    repair_cost=3_600,
)

FAILURE_TYPES = (TRAIN_PROTECTION, AIR_COMPRESSOR)
