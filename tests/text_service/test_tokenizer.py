import os
import subprocess
import sys

import pytest

from text_service.language.tokenizer import Tokenizer


def words(tokenizer, text):
    return [word for word, _ in tokenizer.words(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ZPW-2000A轨道电路红光带，CTCS-3 gestört", "zpw-2000a 轨道电路 红光带 ctcs-3 gestoert"),
        ("Ｓ７００Ｋ转辙机", "s700k 转辙机"),
        ("TÜR Tuer Tu\u0308r schließt", "tuer tuer tuer schliesst"),
        ("GSM‑R won’t register. 3.5 bar.Leak", "gsm-r won't register 3.5 bar leak"),
        ("the door is not closed", "door not closed"),
        ("道岔无表示", "道岔 无 表示"),
        (" -- ?! ", ""),
    ],
)
def test_mixed_text_becomes_folded_words(tokenizer, text, expected):
    assert words(tokenizer, text) == expected.split()


def test_no_list_of_stop_words_drops_a_negation(jieba_cache):
    tokenizer = Tokenizer(jieba_cache, stop_words=["kein", "NOT", "无", "Müller"])
    assert words(tokenizer, "Mueller: kein Druck, not 无") == ["kein", "druck", "not", "无"]


def test_terms_stay_with_their_tokenizer(jieba_cache):
    assert words(Tokenizer(jieba_cache, terms=["表示杆"]), "表示杆断裂") == ["表示杆", "断裂"]
    assert words(Tokenizer(jieba_cache, terms=[]), "表示杆断裂") == ["表示", "杆", "断裂"]


def test_the_web_process_loads_jieba_late_and_quietly_and_scikit_learn_never(tmp_path):
    program = """
import sys, text_service.app
from text_service.classifiers.loaded import dictionary_cache
from text_service.language.tokenizer import Tokenizer
tokenizer = Tokenizer(dictionary_cache())
tokenizer.words("Tür gestört")
assert not {"jieba", "sklearn"} & set(sys.modules)
tokenizer.words("车门故障")
"""
    environment = os.environ | {"RAILCAST_DATA": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "cache/jieba/jieba.cache").exists()
