import pytest

from gt_service.failure_types.keywords import Fit, Keywords, says_nothing_was_wrong


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("LZB", "LZBPZB gestoert"),
        ("PZB", "lzbpzb"),
        ("LZB", "StörungLZBdefekt"),
        ("LZB", "L.Z.B.-Ausfall"),
        ("LZB", "ＬＺＢ80故障"),
        ("gestört", "LZB GESTOERT"),
        ("gestört", "LZB gestort"),
        ("Hauptluftpresser", "Hauptluftpreser defekt"),
        ("Hauptluftpresser", "Haupt-Luftpresser"),
        ("Luftpresser", "Luftprseserschaden"),
        ("Tür", "Türen klemmen"),
        ("Tür", "Tuerstoerung"),
        ("Tür", "Außentür klemmt"),
        ("Bremse", "Bremsstörung"),
        ("brake", "handbrake stuck"),
        ("air compressor", "main air compresor noisy"),
        ("ZPW-2000A", "ZPW2000A轨道电路"),
        ("转辙机", "3号道岔转辙机卡阻"),
    ],
)
def test_a_keyword_is_found_as_people_type_it(keyword, text):
    assert Keywords([keyword]).best(text)[0] > Fit.NEAR


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("LZB", "Holzbrett auf dem Gleis"),
        ("LZB", "PZB gestört"),
        ("HLP", "HLL undicht"),
        ("air", "repair of the chair"),
        ("ATP", "heatpump"),
        ("Tür", "natürlich"),
        ("Rad", "Radio defekt"),
        ("comp1", "comp12"),
        ("信号机", "信号灯"),
    ],
)
def test_a_short_keyword_does_not_match_by_accident(keyword, text):
    assert Keywords([keyword]).best(text)[0] == Fit.NONE


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("LZB", "LBZ defekt"),
        ("Dichtung", "Richtung Fulda"),
        ("door", "indoor"),
        ("heater", "header loose"),
        ("变压器", "变流器"),
    ],
)
def test_what_may_be_a_slip_or_another_word_is_only_near(keyword, text):
    assert Keywords([keyword]).best(text)[0] == Fit.NEAR


def test_only_a_text_that_denies_the_fault_is_negated():
    denials = ["LZB geprüft, keine Störung", "HLP o.B.", "no fault found", "道岔检查无故障", "Prüfung i.O."]
    faults = [
        "LZB keine Anzeige",
        "HLP fördert nicht",
        "door does not close",
        "道岔无表示",
        "LZB n.i.O.",
        "电压不正常",
    ]
    assert [text for text in denials + faults if says_nothing_was_wrong(text)] == denials
    assert not says_nothing_was_wrong("LZB ausgefallen, PZB keine Störung")
    assert not says_nothing_was_wrong("Antenne getauscht, danach keine Störung", is_order=True)
    assert says_nothing_was_wrong("Ausfall gemeldet, kein Fehler gefunden", is_order=True)
