import random

import pytest

from text_service.language.tokenizer import Tokenizer

FAULTS = {
    "doors": ["Tür schließt nicht", "Türstörung Lichtschranke", "door jammed open", "车门无法关闭"],
    "compressor": ["Luftpresser fördert nicht", "Kompressor undicht", "air leak at compressor", "空压机漏风"],
    "signalling": ["CTCS-3 gestört", "Balise nicht gelesen", "ZPW-2000A 红光带", "道岔无表示"],
}
CIRCUMSTANCES = [
    "bei Abfahrt",
    "im Depot",
    "sporadisch",
    "again",
    "after washing",
    "司机报告",
    "夜间",
    "Wagen 3",
]


@pytest.fixture(scope="session")
def jieba_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("jieba")


@pytest.fixture(scope="session")
def tokenizer(jieba_cache):
    return Tokenizer(jieba_cache)


@pytest.fixture(scope="session")
def fault_rows():
    """Invented, model-labelled pairs of text and label."""
    draw = random.Random(0)
    return [
        (" ".join([fault, *draw.sample(CIRCUMSTANCES, 2)]), label)
        for label, faults in FAULTS.items()
        for fault in faults
        for _ in range(6)
    ]
