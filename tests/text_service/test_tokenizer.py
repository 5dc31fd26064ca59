import os
import random
import subprocess
import sys

import pytest

from text_service.language.chinese import cutter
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
assert not {"gensim", "jieba", "sklearn"} & set(sys.modules)
tokenizer.words("车门故障")
"""
    environment = os.environ | {"RAILCAST_DATA": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert (tmp_path / "cache/jieba/jieba.cache").exists()


@pytest.mark.parametrize(
    ("stop_word", "text", "expected"),
    [
        ("柳沟南", "柳沟南道岔", "道岔"),
        ("张伟", "张伟大修", "大修"),
        ("无锡东", "无锡东道岔", "道岔"),
        ("Bad Münster", "BAD MUENSTER: bad door", "bad door"),
        ("K12 张伟", "K12张伟道岔", "道岔"),
        ("not found", "fault not found", "fault not found"),
        ("no-go", "no-go", "no-go"),
        ("couldn't", "couldn't", "couldn't"),
        ("道岔无", "道岔无", "道岔 无"),
        ("不良", "不良", "不良"),
    ],
)
def test_names_are_dropped_whole_and_negations_never(jieba_cache, stop_word, text, expected):
    assert words(Tokenizer(jieba_cache, terms=["道岔"], stop_words=[stop_word]), text) == expected.split()


def test_chinese_is_cut_as_jieba_cuts_it(jieba_cache):
    cut = cutter(jieba_cache)
    import jieba

    slow, draw = jieba.Tokenizer(), random.Random(0)
    slow.tmp_dir = str(jieba_cache)
    parts = [
        *"道岔无有表示车门不能关闭中国人民大学生㐀龘",
        "信号",
        "故障",
        "铁路局",
        "研究生命",
        "中华人民共和",
    ]
    for _ in range(2000):
        text = "".join(draw.choices(parts, k=draw.randrange(12)))
        assert cut(text) == slow.lcut(text, HMM=False)
